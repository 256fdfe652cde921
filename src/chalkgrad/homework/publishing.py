"""Writing every file of an assignment."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

from chalkgrad.data.cells import inert
from chalkgrad.errors import counted
from chalkgrad.homework import canvas, folder, moodle, paper
from chalkgrad.homework.assignment import MANIFEST, Assignment, Variant
from chalkgrad.homework.ids import to_csv
from chalkgrad.homework.question import Question, decimal
from chalkgrad.homework.sheets import blank_sheet
from chalkgrad.homework.symptoms import Symptoms
from chalkgrad.problem.writing import to_toml
from chalkgrad.progress import progress_bar
from chalkgrad.typeset import compiling

WORKERS = min(os.cpu_count() or 1, 4)


@dataclass(frozen=True)
class _Pending:
    question: Question
    png: "Future[bytes] | None"


class Publisher:
    """Typst compiles on other threads while this one builds the next question."""

    def __init__(self, assignment: Assignment, symptoms: Symptoms, root: Path, pdf: bool) -> None:
        self.assignment, self.terms, self.symptoms = assignment, assignment.terms, symptoms
        self.root, self.pdf = root, pdf
        self._names = {student.id: student.name for student in assignment.students}
        self._key: list[list[str]] = []
        self._columns: list[str] = []

    def publish(self, variants: Sequence[Variant], notes: Iterable[str]) -> None:
        with (
            ThreadPoolExecutor(WORKERS) as pool,
            open(self.root / folder.MOODLE, "w", encoding="utf-8", newline="") as bank,
            ZipFile(self.root / folder.CANVAS, "w") as archive,
            progress_bar(f"Writing {counted(len(variants), 'variant')}", len(variants)) as advance,
        ):
            package = canvas.Package(self.terms, archive)
            pending = deque[_Pending]()

            def export(waiting: _Pending) -> None:
                png = waiting.png.result() if waiting.png else None
                bank.write(moodle.entry(waiting.question, png))
                package.add(waiting.question, png)
                advance()

            bank.write(moodle.opening(self.terms.title))
            for variant in variants:
                question = Question(self.terms, variant, self.symptoms)
                job = self._documents(question)
                pending.append(_Pending(question, job and pool.submit(job)))
                if len(pending) > 2 * WORKERS:
                    export(pending.popleft())
            for waiting in pending:
                export(waiting)
            bank.write(moodle.CLOSING)
            package.finish()
        if self.pdf:
            worksheets = (self.root / folder.Places.of(v.id).worksheet for v in variants)
            paper.join(worksheets, self.root / folder.PRINT_FILE)
        self._tables()
        self._write(folder.NOTES, "".join(f"{note}\n" for note in notes))
        self._write(MANIFEST, self.assignment.manifest())

    def _documents(self, question: Question) -> Callable[[], bytes] | None:
        """Writes its text files, and returns a job that writes the PDFs and gives the picture."""
        identifier = question.variant.id
        places, student = folder.Places.of(identifier), "" if self.terms.as_is else identifier
        owner = student and (
            f"{name} · {student}" if (name := self._names[student]) else f"Student {student}"
        )
        picture = places.diagram.removeprefix(f"{folder.STUDENTS}/latex/") if self.pdf else None
        self._write(places.problem, to_toml(question.problem))
        self._write(places.answer_sheet, blank_sheet(question, student))
        self._write(places.latex, paper.worksheet_in_latex(question, owner, picture))
        typed = {b.name: b.value / part.scale for part in question.parts for b in part.boxes}
        self._columns = list(map(inert, typed))
        self._key.append(
            [inert(identifier), *(decimal(x, self.terms.digits + 2) for x in typed.values())]
            + ([inert(question.planted.mistake)] if question.planted else [])
        )
        if not self.pdf:
            return None
        svg = question.diagram()
        sheet, solution = paper.worksheet(question, owner, svg), paper.solution(question, owner)

        def job() -> bytes:
            self._write(places.worksheet, paper.pdf(self.terms.title, sheet))
            self._write(places.solution, paper.pdf(self.terms.title, solution, tagged=False))
            self._write(places.diagram, compiling.svg_to_pdf(svg))
            return compiling.svg_to_png(svg, 1)

        return job

    def _tables(self) -> None:
        header, planted = ["id", *self._columns], ["mistake"] * bool(self.assignment.planted)
        self._write(folder.KEY, to_csv([header + planted, *self._key]))
        blank = ([inert(s.id), *[""] * len(self._columns)] for s in self.assignment.students)
        self._write(folder.BLANK_TABLE, to_csv([header, *blank]))

    def _write(self, name: str, content: str | bytes) -> None:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
