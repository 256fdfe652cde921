"""Students' ids: as file names, as cells of a table, and as people retype them."""

import csv
import hashlib
import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def file_stem(identifier: str) -> str:
    """The id itself if that is a plain file name everywhere; else its letters and a checksum."""
    plain = re.sub(r"[^\w.@-]|^[.@-]+|\.+$|\.{2,}", "_", identifier)[:50]
    if plain == identifier and not _DEVICE.match(plain):
        return plain
    return f"{plain.replace('.', '_')}-{digest(identifier)[:8]}"


def caseless(identifier: str) -> str:
    """Two ids that agree in this would share a file on Windows and macOS."""
    return unicodedata.normalize("NFC", identifier.strip().casefold())


def _loose(identifier: str) -> str:
    """Without the accents that a keyboard lacks, or the leading zeros that a spreadsheet drops."""
    letters = unicodedata.normalize("NFKD", caseless(identifier).lstrip("'"))
    return "".join(c for c in letters if not unicodedata.combining(c)).lstrip("0") or "0"


class Register:
    """Finds the one student whom a typed id or a file's name stands for."""

    def __init__(self, identifiers: Iterable[str]) -> None:
        self._exact: dict[str, str] = {}
        self._loose: dict[str, list[str]] = defaultdict(list)
        for identifier in identifiers:
            self._exact.setdefault(caseless(file_stem(identifier)), identifier)
            self._exact[caseless(identifier)] = identifier
            self._loose[_loose(identifier)].append(identifier)

    def find(self, typed: str) -> str | None:
        alike = self._loose.get(_loose(typed), []) if typed.strip() else []
        return self._exact.get(caseless(typed)) or (alike[0] if len(alike) == 1 else None)

    def within(self, name: str) -> set[str]:
        """The ids that stand, letter for letter, in a name such as `hw1_s001 (2)`."""
        name = re.sub(r"\s*\(\d+\)$", "", name)
        if found := self.find(name):
            return {found}
        words = list(re.finditer(r"[^\W_]+", name := caseless(name)))
        spans = [
            (first.start(), last.end())
            for k, first in enumerate(words)
            for last in words[k:]
            if name[first.start() : last.end()] in self._exact
        ]
        return {
            self._exact[name[a:b]]
            for a, b in spans
            if not any(c <= a and b <= d and (a, b) != (c, d) for c, d in spans)
        }


def to_csv(rows: Iterable[Sequence[str]]) -> bytes:
    """With the byte-order mark by which Excel knows UTF-8."""
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode("utf-8-sig", errors="replace")
