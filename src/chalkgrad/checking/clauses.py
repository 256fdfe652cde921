"""From statements to clauses: one name each, with the numbers that it is said to equal."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from chalkgrad.checking import grids
from chalkgrad.checking.arithmetic import evaluate
from chalkgrad.checking.grids import Grid, Symbolic, Unreadable
from chalkgrad.checking.names import Meaning, Names
from chalkgrad.checking.notes import Marker, Statement, depth_change, outside_brackets
from chalkgrad.checking.spelling import is_function, spelling
from chalkgrad.checking.words import ROUGHLY, VERB, phrases, qualifier, states_a_value

_RELATION = re.compile("[=←]")
_SEPARATOR = re.compile(r"(?:(?:[,;]|\.(?=\s))\s*|(?<=[\])0-9?])\s+)(?=[^\W\d]|[{∂∇])")
_PROSE = re.compile(r"(?:\s|[,;:])[(\s]{0,3}([^\W\d_]{2,}|I(?= [a-z]))(?![\w^']| ?\()|[<>≤∈]")
_LOOSE = re.compile(
    rf":|\s{VERB}\s+(?:{ROUGHLY}|now\s)?|(?<=rate) of "
    r"|\s(?=\(?\[+\s*-?[0-9]*(?:\.|\s+-?[0-9]))|\s(?=-?[0-9]*\.[0-9])"
)
_FORMULA = re.compile(r"\s*[{_^*·/+-]|\)\s*[\^*(]")
_DECIMAL_COMMA = re.compile(r"(?<=[0-9]),(?=[0-9])")
_ITEM = re.compile(r"\(?[0-9]+[.)]?")
MOST_WORDS = 8


@dataclass(frozen=True)
class Clause:
    line: int
    label: str
    meanings: tuple[Meaning, ...]
    links: tuple[str, ...]
    """The parts after the name, the last without any prose that follows it."""
    assigned: bool = False
    """As in `W ← …` or `W = W − …`."""
    prose: bool = False
    """Words that seem to state a value, and name no quantity."""


@lru_cache(maxsize=8192)
def value_of(text: str) -> Grid | Symbolic | Unreadable:
    try:
        return evaluate(text)
    except (Symbolic, Unreadable) as error:
        return error.with_traceback(None)


def with_points(text: str) -> str | None:
    """The text with its commas as decimal points, if they can be that."""
    if re.search(r"\.[0-9]|[0-9],[0-9]+,[0-9]", text) or not _DECIMAL_COMMA.search(text):
        return None
    return _DECIMAL_COMMA.sub(".", text)


def is_value(text: str) -> bool:
    return isinstance(value_of(text), list)


def clauses(items: Sequence[Statement | Marker], names: Names) -> Iterator[Clause | Marker]:
    waiting: tuple[int, str] | None = None  # a name whose value may stand on the next line
    moved: tuple[int, str] | None = None  # a parameter whose new value may follow on its line
    for item in items:
        before, waiting = waiting, None
        if isinstance(item, Marker):
            yield item
            continue
        text = item.text
        cuts = list(outside_brackets(_RELATION, text))
        if cuts:
            ends = zip(
                [0, *(c.end() for c in cuts)], [*(c.start() for c in cuts), len(text)], strict=True
            )
            yield from _chains([(start, text[start:end]) for start, end in ends], item, text, names)
        elif "=" in text:  # inside brackets: "(so z1 = 0.1)", or one that is never closed
            head, *links = re.split("=", text)
            yield from _clause(item.line, head.lstrip("("), links, names)
        elif re.search("[0-9]", text) and not _ITEM.fullmatch(text) and is_value(text):
            stated = item.alone or "." in text.rstrip(".")
            if before and item.line <= before[0] + 2:
                yield from _clause(*before, [text], names)
            elif moved and item.line == moved[0]:  # w: 0.5 → 0.4
                yield from _clause(*moved, [text], names, arrow=True)
            elif stated and all(c.written for row in value_of(text) for c in row):  # type: ignore[union-attr]
                yield Clause(item.line, "", (), (text,))
        else:
            for clause in _in_prose(item.line, text, names):
                yield clause
                if clause.meanings and clause.meanings[0].quantity.kind == "parameter":
                    moved = item.line, clause.label
            name = text.rstrip(": ")
            if named(name, names)[1] and (text.endswith(":") or names.meanings(text)):
                waiting = item.line, name


def _in_prose(line: int, text: str, names: Names) -> Iterator[Clause]:
    """What words state is read, or else is marked to be listed as unread."""
    for phrase, supposed in phrases(text):
        if phrase.count("=") == 1:  # "(from z1 = 0.1)"
            head, link = phrase.split("=")
            yield from _clause(line, head.lstrip("("), [link], names)
        elif not supposed and (loose := _loose(line, phrase, names)):
            yield loose
        elif states_a_value(phrase):
            yield Clause(line, phrase, (), (phrase,), prose=True)


def _loose(line: int, text: str, names: Names) -> Clause | None:
    """`z1: 0.1`, `z1 is 0.1`, or what `print("z1", z1)` writes."""
    text = re.sub(r"^.{0,80}?\s(-?[0-9]*\.[0-9]+) for (\S+?)\.?$", r"\2 is \1", text)
    for cut in list(outside_brackets(_LOOSE, text))[:MOST_WORDS]:
        head, value = text[: cut.start()].strip(), text[cut.end() :].strip().removesuffix(".")
        value = _listed(value)
        if head and re.search("[0-9]", value) and not isinstance(value_of(value), Symbolic):
            label, meanings = named(head, names, spoken=True)
            name_like = " " not in head and (meanings or re.search(r"[^\W\d].*[0-9_/]", head))
            if name_like or (meanings and is_value(value)):
                changed = re.search("become|goes|now", cut[0])
                return Clause(line, label, meanings, (value,), bool(changed))
    return None


def _listed(value: str) -> str:
    """`0.1 and 1` is a list, and a blank sheet's `?` may be left after one."""
    value = re.sub(r"^([-0-9., ]+[0-9]),? and (-?[0-9.]+)$", r"[\1, \2]", value)
    return re.sub(r"(?<=\]) ?\?$", "", value)


def _chains(
    parts: list[tuple[int, str]], item: Statement, text: str, names: Names
) -> Iterator[Clause]:
    """`a = 1, b = 2` is two chains."""
    line, counted, head, links = item.line, 0, parts[0][1], list[str]()
    arrow = text[parts[1][0] - 1] == "←"
    for k, (start, part) in enumerate(parts[1:], 1):
        cut = _next_name(part, head, names) if k < len(parts) - 1 else None
        links.append(part[: cut[0]] if cut else part)
        if cut or k == len(parts) - 1:
            yield from _clause(line, head, links, names, arrow)
        if cut:
            line += text.count("\n", counted, counted := start + cut[1])
            head, links, arrow = part[cut[1] :], [], text[parts[k + 1][0] - 1] == "←"


def _next_name(part: str, head: str, names: Names) -> tuple[int, int] | None:
    """Where a value ends, and where the name of the next chain starts."""
    for cut in list(outside_brackets(_SEPARATOR, part))[-MOST_WORDS:]:
        value, rest = part[: cut.start()], part[cut.end() :].strip()
        valued = is_value(_without_prose(value, names))
        if not value.strip() or not (cut[0].strip() or valued) or is_value(rest):
            continue
        meanings = named(rest, names)[1]
        if cut[0].strip() and (meanings or spelling(rest) or valued):
            return cut.span()
        if meanings:
            steps = (names.derivation.step_of.get(m.quantity.name) for m in named(head, names)[1])
            factor = names.meanings(rest) and (
                "{" in part
                or any(s and meanings[0].quantity.name in {q.name for q in s.reads} for s in steps)
            )
            if not factor:
                return cut.span()
    return None


def named(head: str, names: Names, spoken: bool = False) -> tuple[str, tuple[Meaning, ...]]:
    """The name at the end of some prose, and what it can mean. `spoken`: a verb follows, no `=`."""
    head = head.strip()
    if meanings := names.meanings(head):
        return head, meanings
    for space in list(re.finditer(r"\s+|(?<=[:,;])", head))[-MOST_WORDS:]:
        prose, name = head[: space.start()], head[space.end() :]
        leads = re.search(r"(?:[^\W\d_]{2}|[:.,;>]|^\(?\w\)|^[-*•+])$", prose[-40:])
        whole = (leads or spoken) and depth_change(name) >= 0
        if whole and names.meanings(name) and not is_function(prose.rpartition(" ")[2]):
            parameter = names.meanings(name)[0].quantity.kind == "parameter"
            mark = qualifier(prose, name, parameter, spoken)
            if mark is None:
                return head, ()
            return head if mark else name, names.meanings(mark + name)
    if (aside := re.fullmatch(r"(.+?)\s+\([^\W\d][\w ]*\)", head[:200])) and names.meanings(
        aside[1]
    ):
        return aside[1], names.meanings(aside[1])
    return head, ()


def _clause(
    line: int, head: str, parts: list[str], names: Names, arrow: bool = False
) -> Iterator[Clause]:
    """That of a chain, with those in the prose before and after it."""
    links = [part.strip() for part in parts if part.strip()]
    label, meanings = named(head, names)
    if not meanings and links[1:] and names.meanings(links[0]) and not is_value(head):
        label, meanings = links[0], names.meanings(links.pop(0))
    elif not meanings and links and is_value(head) and names.meanings(links[-1]):  # 0.25 = L
        label, meanings, links = links[-1], names.meanings(links[-1]), [head, *links[:-1]]
    before, after = head.strip().removesuffix(label) if label in head else "", ""
    if links:
        whole = _listed(links[-1])
        links[-1] = _without_prose(whole, names)
        after = whole.partition(links[-1])[2] if links[-1] else ""
        after = whole if not meanings and re.match(r"\s(?:is|for) ", after) else after
    links = [link for link in links if link]
    again = bool(links) and re.match(re.escape(label) + r"\s*[-+]", links[0]) is not None
    yield from _in_prose(line, before, names)
    yield Clause(line, label, meanings, tuple(links), again or arrow)
    yield from _in_prose(line, after, names)


def _without_prose(link: str, names: Names) -> str:
    link = re.sub(f"^{ROUGHLY}", "", link).rstrip(",;:! \n")
    if depth_change(link) < 0:  # the end of a dict, or of an aside
        link = re.sub(r"[)}][.,\s]*$", "", link).rstrip(", ")
    for match in islice(outside_brackets(_PROSE, link), 0 if is_value(link) else MOST_WORDS):
        word, value = (match[1] or "").lower(), link[: match.start()].rstrip(",;:-( ")
        known = word in grids.FUNCTIONS or is_function(word) or word in names.words
        formula = known or word == "hat" or _FORMULA.match(link, match.end())
        if (not formula or match[0][0] in ",;<>≤∈") and is_value(value):
            link = value
            break
    return re.sub(r"(?<=[^0-9.])\.$|(?<=[0-9])\.$", "", link).strip()
