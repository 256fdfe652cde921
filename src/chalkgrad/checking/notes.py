"""Cutting notes into statements: chains of parts with `=` between them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from chalkgrad.checking.latex import BREAK, CELL, CLOSE, OPEN, SOFT, flattened

OPENERS, CLOSERS = "([{" + OPEN, ")]}" + CLOSE

_MARKER = re.compile(
    r"[#*_=\-{\[\s]{0,20}(step|iteration|update|epoch)\s*#?([0-9][0-9,]{0,11})(?<!,)(?![0-9]|\.[0-9])(.*)",
    re.IGNORECASE | re.DOTALL,
)
_BRACKET = re.compile(f"[{re.escape(OPENERS + CLOSERS)}]")
_NUMBER = re.compile(rf"[-\s({{\[{OPEN}]*\.?[0-9]")
_RUNS_ON = re.compile(r"[=←+\-·×*/⊙]\s*$")
_GOES_ON = re.compile(r"\s*(?:=|[+·×⊙]\s*[^\s=]*[0-9(⟦][^=]*(?:=|$)|-\s*[0-9.(][^=A-Za-z]*(?:=|$))")


@dataclass
class Statement:
    line: int
    pieces: list[str] = field(default_factory=list)
    alone: bool = False
    """It has its line to itself."""

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()


@dataclass(frozen=True)
class Marker:
    """A line such as `step 2`. It may start an update, or only number a heading."""

    line: int
    word: str
    number: int
    title: str


def depth_change(text: str) -> int:
    return sum(map(text.count, OPENERS)) - sum(map(text.count, CLOSERS))


def outside_brackets(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """The matches that no bracket encloses. A stray closing bracket, as in `a)`, is passed over."""
    depth = at = 0
    for match in pattern.finditer(text):
        for bracket in _BRACKET.findall(text, at, match.start()):
            depth = max(0, depth + (1 if bracket in OPENERS else -1))
        at = match.start()
        if not depth:
            yield match


def statements(notes: str) -> list[Statement | Marker]:
    found: list[Statement | Marker] = []
    current: Statement | None = None
    depth = last_line = 0
    for line, text, first, alone in _fragments(flattened(notes)):
        marker = _MARKER.match(text) if first else None
        if marker:
            title, is_statement = marker[3].strip(" #*_=-}].:)"), "=" in marker[3].strip(" =")
            word, number = marker[1].lower(), int(marker[2].replace(",", ""))
            found.append(Marker(line, word, number, "" if is_statement else title))
            current, text = None, marker[3] if is_statement else "#"
        if text.lstrip().startswith("#") or re.fullmatch(r"\s*[-=_*]{3,}\s*", text):
            continue
        before = text.partition("=")[0]
        inside = depth > 0 and ("=" not in text or depth + depth_change(before) <= 0)
        if current and ((inside and line <= last_line + 2) or _continues(current, text)):
            current.pieces += ["\n" if line > last_line else " ", text]
            depth, last_line = depth + depth_change(text), line
            continue
        found.append(current := Statement(line, [text], alone))
        value = text.rpartition("=")[2]
        opens = "=" in text or re.search(r"[\[⟦]\s{0,9}-?[0-9.]", text)
        depth, last_line = depth_change(value) if opens else 0, line
    return found


def _continues(statement: Statement, text: str) -> bool:
    """It starts with `=` or a sign, or what came before ends with one."""
    chained = "=" in text or "=" in statement.pieces[0] or len(statement.pieces) > 1
    runs_on = "=" not in text and _RUNS_ON.search(statement.pieces[-1][-40:])
    prose = "=" not in text and re.search(r"[0-9] [a-z]{3,}(?: |$)", text)
    return chained and not prose and bool(runs_on or _GOES_ON.match(text))


def _fragments(text: str) -> Iterator[tuple[int, str, bool, bool]]:
    """Each with its line, whether it is the first on it, and whether it is the only one."""
    number = 1
    for line in text.split("\n"):
        if CELL in line or re.fullmatch(r"\s*\|.*\|\s*", line):
            line = _row(line)
        parts, first = _with_values_in_their_sentences(line.split(BREAK)), True
        alone = sum(bool(part.strip()) for part in parts) == 1
        if line.lstrip().startswith("#"):
            parts, alone = [line.replace(BREAK, " ")], True
        for part in parts:
            if part.strip():
                skipped = part.count(SOFT, 0, len(part) - len(part.lstrip()))
                yield number + skipped, part.replace(SOFT, " "), first, alone
                first = False
            number += part.count(SOFT)
        number += 1


def _with_values_in_their_sentences(parts: list[str]) -> list[str]:
    """`the gradient of $W_1$ is $0.3$` is one statement."""
    found, start = list[str](), 0
    for part in parts:
        found.append(part)
        if re.search("[=←]", part):
            start = len(found)
        elif _NUMBER.match(part):
            if (
                re.search(r"[a-z]{2}:?\s+$", lead := " ".join(found[start:-1]))
                and " " in lead.strip()
            ):
                found[start:] = [lead + part]
            start = len(found)
    return found


def _row(line: str) -> str:
    """A table's row is a name and its value, unless its cells have their own `=`."""
    cells = [cell.strip() for cell in re.split(f"[|{CELL}]", line.replace(BREAK, " "))]
    cells = [cell for cell in cells if cell.strip(":- ")]
    if cells and re.fullmatch("(?:before|after)(?: step [0-9,]+)?", cells[0]):
        return ""  # the summary that `explain` ends with
    if any("=" in cell[1:] for cell in cells):
        return BREAK.join(cells)
    numbers = [cell for cell in cells[1:-1] if re.fullmatch(r"-?[0-9.]+", cell)]
    values = f" {CELL} ".join(cell.lstrip("=") for cell in [*numbers, *cells[-1:]])
    return f"{cells[0]}: {values}" if len(cells) > 1 else " ".join(cells)
