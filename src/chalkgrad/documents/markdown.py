"""A document as Markdown that GitHub and Jupyter both render."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from chalkgrad.documents.latex import aligned, inline
from chalkgrad.documents.model import Block, Document, Image, Paragraph, Prose, Table

WIDTH_EMS = 42.0


def escaped(text: str) -> str:
    """Entities, as both renderers find maths and links behind a backslash or before it is read."""
    text = re.sub(
        r"[\\`*_\[\]<>#|~&@]|^[-+=]|(?<=^\d)[.)]|:(?=\S)|(?<=www)\.",
        lambda c: f"&#{ord(c[0])};",
        text,
    )
    return text.replace("$", "<span>$</span>")


def to_markdown(document: Document) -> str:
    out = [
        f"# {escaped(document.title)}",
        *map(escaped, filter(None, (document.subtitle, document.credit))),
    ]
    for section in document.sections:
        out.append(f"## {escaped(section.title)}")
        for number, card in enumerate(section.cards, 1):
            out += [f"### {number}. {_prose(card.title)}", _prose(card.why)]
            out += [text for block in card.blocks for text in _block(block)]
    return "\n\n".join(out) + "\n"


def _prose(text: Prose) -> str:
    return "".join(
        escaped(part) if isinstance(part, str) else inline(part, markdown=True) for part in text
    )


def _block(block: Block) -> Iterator[str]:
    if isinstance(block, Paragraph):
        yield _prose(block.text)
    elif isinstance(block, Table):
        header, *rows = (
            "| " + " | ".join(map(_prose, row)) + " |" for row in (block.header, *block.rows)
        )
        yield "\n".join([header, "|---" * len(block.header) + "|", *rows])
    elif isinstance(block, Image):
        yield f"![{escaped(block.caption)}]({quote(block.path)})"
    else:
        for rows in aligned(block, WIDTH_EMS, markdown=True):
            yield "$$\n\\begin{aligned}\n" + " \\cr\n".join(rows) + "\n\\end{aligned}\n$$"
