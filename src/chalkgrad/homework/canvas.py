"""A Canvas quiz, as a QTI 1.2 package.

Only a question of one number has a tolerance there, and groups draw independently. So a group
asks for one entry of one quantity, and each of its items states a whole variant.
"""

from collections.abc import Collection
from fractions import Fraction
from functools import cache
from html import escape
from pathlib import Path
from string import Template
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from chalkgrad.calculus.derivation import Derivation
from chalkgrad.homework import lms
from chalkgrad.homework.assignment import Terms
from chalkgrad.homework.ids import digest
from chalkgrad.homework.question import LINE, Box, Part, Question, decimal

SMALLEST = 0.0001
"""Canvas shows what is smaller as 0, and grades any text as 0."""
MOST_GROUPS = 4
"""Each group makes a student work through another network."""


@cache
def _template(name: str) -> Template:
    path = Path(__file__).with_name("templates") / f"canvas_{name}.xml"
    return Template(path.read_text(encoding="utf-8"))


def chosen(names: Collection[str], derivation: Derivation) -> list[str]:
    """Of many quantities, a few at even steps through the work. A bias's steps say least."""
    listed, count = list(names), min(len(names), MOST_GROUPS)
    others = [name for name in names if derivation.quantities[name].base.stem != "b"]
    listed = others if len(others) >= count else listed
    return [listed[k * len(listed) // count - 1] for k in range(1, count + 1)]


class Package:
    def __init__(self, terms: Terms, archive: ZipFile, png: bytes | None) -> None:
        self.terms, self.archive, self.png = terms, archive, png
        self.ident = f"chalkgrad_{digest(repr(terms))[:16]}"
        self.groups: dict[str, tuple[Fraction, list[str]]] = {}
        self.image = f"images/{self.ident}.png"

    def add(self, question: Question) -> None:
        own = f"{self.ident}_{digest(question.variant.id)[:12]}"
        before, after = lms.statement(question)
        picture = lms.picture(f"%24IMS-CC-FILEBASE%24/{self.image}" if self.png else "")
        stated = before + picture + after
        asked = (
            [LINE] if question.planted else chosen(self.terms.points, question.writer.derivation)
        )
        for k, part in enumerate(question.parts):
            if part.name in asked and (box := _askable(part)):
                task = f"Find {lms.maths(box.symbol)}. {lms.text(question.task)}"
                if question.planted:
                    task = "One line has a mistake, and later lines carry it on. Give its number."
                cards = [c for c in question.solution if c.step is part.step]
                item = _template("item").substitute(
                    ident=f"{own}_{k}",
                    title=escape(f"{box.name} {question.variant.id}"),
                    points=decimal(part.points),
                    text=escape(f"{stated}<p>{task}</p>", quote=False),
                    value=decimal(box.value),
                    low=decimal(box.value - box.tolerance),
                    high=decimal(box.value + box.tolerance),
                    solution=escape(lms.solution(question, cards), quote=False),
                )
                self.groups.setdefault(part.name, (part.points, []))[1].append(item)

    def finish(self) -> None:
        ident, title = self.ident, escape(self.terms.title)
        groups = "".join(
            _template("group").substitute(
                ident=f"{ident}_{k}",
                title=escape(name),
                points=decimal(worth),
                items="".join(items),
            )
            for k, (name, (worth, items)) in enumerate(self.groups.items())
        )
        images = ""
        if self.png:
            self.archive.writestr(ZipInfo(self.image), self.png)
            images = _template("image").substitute(ident=ident, path=self.image)
        points = decimal(sum(worth for worth, _ in self.groups.values()))
        values = {"ident": ident, "title": title, "groups": groups, "images": images}
        for name, path in {
            "manifest": "imsmanifest.xml",
            "quiz": f"{ident}/{ident}.xml",
            "meta": f"{ident}/assessment_meta.xml",
        }.items():
            content = _template(name).substitute(values, points=points)
            self.archive.writestr(ZipInfo(path), content, ZIP_DEFLATED)


def _askable(part: Part) -> Box | None:
    """The entry on which most mistakes show, of those that take work and cannot pass for 0."""
    boxes = (b for b in part.boxes if abs(b.value) - b.tolerance >= SMALLEST)
    worked = (box for box in boxes if box.change > box.tolerance)
    return max(worked, key=lambda box: (len(box.wrong), box.change), default=None)
