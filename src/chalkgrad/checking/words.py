"""The English around the numbers: whether it states a value, and of what."""

import re
from collections.abc import Iterator

from chalkgrad.checking import grids
from chalkgrad.checking.notes import outside_brackets
from chalkgrad.checking.spelling import is_function

VERB = (
    r"(?:is|are|was|were|equals?|becomes?|(?:comes|works|turns) (?:out )?(?:to be|to|as)"
    r"|ends up (?:at|as)|goes from \S+ to)"
)
ROUGHLY = r"(?:(?:about|approximately|approx\.?|roughly|around|just|then|equal to)\s+)"

_PHRASE = re.compile(
    r"(?:[,;.!]|\s(?:and|so|but|while|·(?= learning)))(?:\s+(?=[^\W\d]|[∂∇{])(?!and -?[0-9])|\s*$)"
)
_RESULT = re.compile(
    rf"(?<![\w.])[0-9]*\.[0-9]|(?<![\w^{{])[\[⟦][\[\s]{{0,9}}-?[0-9]+[\s,;&]"
    rf"|\b(?:{VERB}|be|gives?|gets?|got|(?<![0-9] )of|by) (?:us |now |minus )?{ROUGHLY}?"
    r"[-({ ]{0,9}[0-9][-0-9/,{} ]{0,40}(?:\)?$|for\b)"
)
_NO_RESULT = re.compile(
    r"(?i)(?:§|\b(?:section|sec|chapter|exercise|ex|problem|question|q|task|part|example|homework"
    r"|hw|sheet|lecture|figure|fig|table|equation|eq|slide|page|version|python|threshold"
    r"|remembers starts at)s?\.?)\s{0,9}\(?[0-9.]+"
    r"|\b[0-9]+(?:[./][0-9]+){2,}|^\W{0,9}[0-9][0-9.]*\)?\s(?=(?-i:[A-Z]))"
    r"|[-0-9.]{0,20} ?[<>≤] ?[-0-9.]*|://\S+"
)
"""References, settings, dates, numbered headings, comparisons and addresses."""
_NO_STATEMENT = ("hat", "since", "because", "from", "using")

_BY = r"(?:with respect to|wrt|w\.r\.t\.?)"
_OF_LOSS = r"of (?:the )?(?:loss|cost|error|[lejc])"
_GRADIENT = re.compile(
    rf"(?:grad(?:ient)?s? (?:{_OF_LOSS} )?(?:of|for|at|{_BY})|derivatives? {_OF_LOSS} {_BY})"
    r"(?: the)?$"
)
_QUALIFIERS = {"grad": "grad ", "deriv": "grad ", "new": "new ", "updated": "new ", "change": "Δ"}
_SUBJECT = re.compile(
    r"(?:^|[:.;,>)]|\bthat)\W*"
    r"(?:(?:so|then|thus|hence|therefore|now|and|but|finally|the|our|my|an?|final|total|new"
    r"|updated|(?:values?|result) of|change (?:in|of)|(?:i|we) (?:get|got|find|have|use)) )*"
    r"(?:(?:output|loss|prediction|activation|weights?|bias|matrix|vector|cross-entropy|mse) )?$"
)
"""What may stand before the name that a verb is about. In "the weight to h1 is 0.3", h1 is not."""
_INNER = re.compile(
    r"(?:net|weighted|total|hidden|layer|neuron|unit|target|desired|expected)"
    r"(?:'s)? (?:in|out)puts?$"
)


def phrases(text: str) -> Iterator[tuple[str, bool]]:
    """The parts that have a number, each with whether its sentence only supposes."""
    cuts = [0, *(end for cut in outside_brackets(_PHRASE, text) for end in cut.span()), len(text)]
    supposed = False
    for start, end in zip(cuts[::2], cuts[1::2], strict=True):
        phrase = text[start:end].strip(",;: \n")
        supposed |= bool(re.match(r"(?i)(?:if|when|suppose)\b", phrase))
        if re.search("[0-9]", phrase):
            yield phrase, supposed
        supposed &= text[end : end + 1] != "."


def states_a_value(phrase: str) -> bool:
    """Mere arithmetic does not."""
    words = (word.lower() for word in re.findall(r"(?<!\w)[^\W\d_]{2,}(?![\w(])", phrase))
    worded = any(not (w in grids.FUNCTIONS or is_function(w) or w in _NO_STATEMENT) for w in words)
    return worded and bool(_RESULT.search(_NO_RESULT.sub("", phrase)))


def qualifier(prose: str, name: str, parameter: bool, spoken: bool) -> str | None:
    """What the words before a name make of it, such as `new `. None if that is not known.

    `spoken`: a verb follows the name, and no `=`.
    """
    prose = " ".join(prose[-80:].lower().split())
    if _GRADIENT.search(prose):
        return "grad "
    if re.search(rf"(?:{_BY}|derivative of)(?: the)?$", prose) or _INNER.search(f"{prose} {name}"):
        return "grad " if parameter and prose.endswith(" of") else None
    if spoken and not _SUBJECT.search(prose + " "):
        return None
    return next((m for word, m in _QUALIFIERS.items() if parameter and word in prose[-40:]), "")
