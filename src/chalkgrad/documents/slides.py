"""A lesson as 16:9 slides, a step to a slide, with the diagram at that step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from chalkgrad.documents import typst
from chalkgrad.documents.illustrated import plots_of, why_title
from chalkgrad.documents.lesson import lesson
from chalkgrad.documents.model import Card, Section
from chalkgrad.documents.presentation import Presentation
from chalkgrad.documents.slide_fitting import Row, fitted
from chalkgrad.figures.diagram import diagram
from chalkgrad.figures.drawing import Box, Picture
from chalkgrad.figures.plot_drawing import drawn
from chalkgrad.figures.svg import to_svg
from chalkgrad.typeset import compiling
from chalkgrad.typeset.typst import quoted

if TYPE_CHECKING:
    from chalkgrad.calculus.derivation import Step

MOST_STEPS = 400
"""Steps in one set of slides, or in one animation."""
PAGE = Box(0, 0, 960, 540)
BODY = Box(36, 140, 924, 508)
"""Below the title and the sentence of why. Lengths are in points."""
GUTTER = 24
LARGEST = 1.15
"""Points for each pixel of a diagram, at the most."""


@dataclass(frozen=True)
class Slide:
    section: Section
    card: Card
    place: tuple[int, int]
    """Of its section in the lesson, and of its card in the section."""
    size: int
    rows: Sequence[Row]
    part: int
    parts: int

    @property
    def moment(self) -> "Step | str":
        """The state of the diagram that goes with it."""
        if self.card.step or self.section.phase in ("setup", "result"):
            return self.card.step or self.section.phase
        return "setup" if self.section.phase == "forward" else "backward"


class Deck:
    """The slides of a lesson, and where the diagram and the work stand on them."""

    def __init__(self, shown: Presentation) -> None:
        self.shown, self.document = shown, lesson(shown)
        count = sum(len(section.cards) for section in self.document.sections)
        if count > MOST_STEPS:
            raise shown.problem.error(
                f"this lesson has {count:,} steps, and slides or an animation hold at most "
                f"{MOST_STEPS}. Ask for fewer updates, or write the handout."
            )
        updates = [] if shown.options.style == "symbols" else shown.shown_updates
        self.diagrams = {update: diagram(shown, update) for update in updates}
        boxes = [d.box for d in self.diagrams.values()]
        self.figure, self.work = _arranged(Box.around(boxes)) if boxes else (BODY, BODY)
        self.slides = list(self._slides())

    def _slides(self) -> Iterator[Slide]:
        for s, section in enumerate(self.document.sections):
            for c, card in enumerate(section.cards):
                size, pages = fitted(card.blocks, self.work.width, self.work.height)
                for k, rows in enumerate(pages):
                    yield Slide(section, card, (s, c), size, rows, k, len(pages))

    def picture(self, slide: Slide, flow: float | None = None) -> Picture | None:
        drawing = self.diagrams.get(slide.section.update)
        return drawing.picture(slide.moment, flow) if drawing else None

    def placed(self, picture: Picture) -> Box:
        """Where a diagram stands on its slide."""
        size, room = picture.box, self.figure
        scale = min(LARGEST, room.width / size.width, room.height / size.height)
        return Box.at(*room.centre, scale * size.width, scale * size.height)

    def source(self, pages: Sequence[str]) -> str:
        sections = (f"({quoted(s.phase)}, {len(s.cards)})," for s in self.document.sections)
        title = quoted(typst.breakable(self.document.title))
        start = f"#let sections = ({''.join(sections)})\n{typst.template('slides')}"
        return "\n".join([start, f"#show: deck.with({title})", *pages])

    def cover(self) -> str:
        picture = self.diagrams[0].picture("backward") if self.diagrams else None
        texts = (self.document.title, self.document.subtitle, self.document.credit)
        words = ", ".join(f"[{typst.markup((text,))}]" for text in texts)
        return f"#cover({words}, {_image(picture)})"

    def page(self, slide: Slide, picture: Picture | None, shown_rows: int | None = None) -> str:
        """With `shown_rows`, the rows after so many are left blank."""
        rows = [(not k and row.on_top) or row.markup for k, row in enumerate(slide.rows)]
        cut = len(rows) if shown_rows is None else shown_rows
        work = "\n".join([*rows[:cut], *(f"#hide[{row}]" for row in rows[cut:])])
        section, (s, c) = slide.section, slide.place
        kicker = f"{section.title} · {c + 1} of {len(section.cards)}"
        title = (*slide.card.title, f" ({slide.part + 1}/{slide.parts})" * (slide.parts > 1))
        head = _head(kicker, typst.markup(title), typst.markup(slide.card.why))
        figure = f"#figure-in({_room(self.placed(picture))}, {_image(picture)})" if picture else ""
        return (
            f"#slide({quoted(section.phase)}, ({s}, {c}), {head})"
            f"[{figure}#work-in({_room(self.work)}, {slide.size}pt)[\n{work}\n]]"
        )

    def plot_pages(self) -> Iterator[str]:
        plots, after_all = plots_of(self.shown), (len(self.document.sections), 0)
        for k, plot in enumerate(plots, 1):
            kicker = f"{why_title(self.shown)} · {k} of {len(plots)}"
            head = _head(kicker, typst.markup((plot.title,)), "")
            picture, caption = _image(drawn(plot, titled=False)), typst.markup(plot.caption)
            yield f'#slide("result", {after_all}, {head})[#plot({picture})[{caption}]]'


def slides(shown: Presentation) -> bytes:
    """A PDF."""
    deck = Deck(shown)
    pages = (deck.page(slide, deck.picture(slide)) for slide in deck.slides)
    return compiling.pdf(deck.source([deck.cover(), *pages, *deck.plot_pages()]))


def _arranged(picture: Box) -> tuple[Box, Box]:
    """The diagram's room and the work's: side by side, unless the diagram is long and low."""

    def scale(width: float, height: float) -> float:
        return min(LARGEST, width / picture.width, height / picture.height)

    beside, above = scale(0.53 * BODY.width, BODY.height), scale(BODY.width, 0.54 * BODY.height)
    if above > 1.12 * beside:
        bottom = BODY.top + above * picture.height
        return BODY._replace(bottom=bottom), BODY._replace(top=bottom + GUTTER / 2)
    right = BODY.left + beside * picture.width
    return BODY._replace(right=right), BODY._replace(left=right + GUTTER)


def _head(kicker: str, title: str, why: str) -> str:
    return f"{quoted(kicker)}, [{title}], [{why}]"


def _room(box: Box) -> str:
    return f"({box.left:.1f}pt, {box.top:.1f}pt, {box.width:.1f}pt, {box.height:.1f}pt)"


def _image(picture: Picture | None) -> str:
    return compiling.image(to_svg(picture), f"alt: {quoted(picture.title)}") if picture else "none"
