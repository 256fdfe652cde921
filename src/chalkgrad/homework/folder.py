"""The exercise folder: where each file goes, and replacing it without losing anything."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from chalkgrad.errors import InputError
from chalkgrad.homework.assignment import (
    MANIFEST,
    Assignment,
    Terms,
    problem_file,
    read_assignment,
)
from chalkgrad.homework.ids import file_stem
from chalkgrad.homework.roster import Student

STUDENTS = "students"
"""All that students get is in here, and no answer is."""
PRINT_FILE, BLANK_TABLE = f"{STUDENTS}/all-worksheets.pdf", f"{STUDENTS}/answer-table.csv"
KEY, MOODLE, CANVAS, NOTES = "key.csv", "moodle.xml", "canvas.zip", "notes.txt"
DIAGRAM = f"{STUDENTS}/latex/the+diagram.pdf"
"""No id makes a + in a file name, so no compiled worksheet replaces it."""
SHARED = (PRINT_FILE, BLANK_TABLE, DIAGRAM, KEY, MOODLE, CANVAS, NOTES)
EDITED = (".txt", ".tex", ".toml")
"""A variant's files that someone may have typed in. Adding a student leaves them alone."""
TERMS = {"as_is": "--as-is", "pattern": "problem", "points": "questions or points"}


@dataclass(frozen=True)
class Places:
    """One variant's files, from the top of the folder."""

    problem: str
    worksheet: str
    answer_sheet: str
    latex: str
    solution: str

    @staticmethod
    def of(identifier: str) -> "Places":
        stem = file_stem(identifier)
        return Places(
            problem_file(identifier),
            f"{STUDENTS}/worksheets/{stem}.pdf",
            f"{STUDENTS}/answer-sheets/{stem}.txt",
            f"{STUDENTS}/latex/{stem}.tex",
            f"solutions/{stem}.pdf",
        )


def _files(assignment: Assignment) -> list[str]:
    own = (asdict(Places.of(identifier)).values() for identifier in assignment.variant_ids)
    return [*(path for paths in own for path in paths), *SHARED, MANIFEST]


def continued(folder: Path, terms: Terms, students: Sequence[Student]) -> Assignment | None:
    """The assignment in the folder, if this one only adds students to it. Any other is an error."""
    remedy = "Choose another folder, or replace it with --force."
    if not (folder / MANIFEST).exists():
        for path in _files(Assignment(terms, tuple(students), {})):
            if os.path.lexists(folder / path):
                raise InputError(f"{folder}: it already holds {path}. {remedy}")
        return None
    old = read_assignment(folder)
    for name, value in asdict(terms).items():
        if getattr(old.terms, name) != value:
            raise InputError(
                f"{folder}: it holds a different assignment, with another choice of "
                f"{TERMS.get(name, name)}. {remedy}"
            )
    staying = {student.id for student in students}
    if gone := [student.id for student in old.students if student.id not in staying]:
        raise InputError(
            f"{folder}: it holds work for {', '.join(gone[:3])}{', …' * (len(gone) > 3)}, who "
            f"would be left out. {remedy}"
        )
    return old


@contextmanager
def staged(folder: Path, new: Assignment, inputs: Sequence[Path], force: bool) -> Iterator[Path]:
    """A scratch folder, whose files take their places once all are written.

    With `force`, the files of the assignment that was there go. No other file is ever touched.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: this is a file, not a folder. Choose another name.")
    outgoing = _files(new) if force else []
    if force and (folder / MANIFEST).exists():
        with suppress(InputError):  # then its files cannot be told from the lecturer's
            outgoing += _files(read_assignment(folder))
    read = {path.resolve() for path in inputs}
    for path in (folder / name for name in (*outgoing, *SHARED)):
        if path.exists() and path.resolve() in read:
            raise InputError(f"{path}: this is an input, and is not overwritten. Move it first.")
    scratch, existed = folder / f".{os.urandom(6).hex()}.part", folder.exists()
    try:
        scratch.mkdir(parents=True)
        try:
            yield scratch
            # A print file that is not written again would lack the new students.
            for name in reversed([*outgoing, PRINT_FILE]):
                (folder / name).unlink(missing_ok=True)
            for name in _files(new):
                _move(scratch / name, folder / name, spare=name not in SHARED)
        finally:
            shutil.rmtree(scratch)
            if not existed and not any(folder.iterdir()):
                folder.rmdir()
    except OSError as error:
        raise InputError(f"{folder}: cannot write it: {error.strerror}.") from None


def _move(source: Path, target: Path, spare: bool) -> None:
    if not source.exists():
        return
    if not (spare and target.suffix in EDITED and target.exists()):
        target.parent.mkdir(parents=True, exist_ok=True)
        source.replace(target)
