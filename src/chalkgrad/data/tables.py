"""The one reader of tables: CSV, TSV and workbooks, as spreadsheets really save them."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any

from chalkgrad.data import cells, limits
from chalkgrad.errors import InputError, counted, suggestion
from chalkgrad.files import PathLike

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
YEARS = range(1800, 2200)
Record = tuple[int, Sequence[Any]]
"""A row's number, as a spreadsheet shows it, and its cells."""


@dataclass(frozen=True)
class Table:
    """A table as text. Nothing is read as a number, so an id keeps its leading zeros."""

    origin: str
    header: tuple[str, ...]
    """A column with no heading is called `column 3`."""
    rows: tuple[tuple[str, ...], ...]
    """Each as wide as the header. Empty rows are left out."""
    numbers: tuple[int, ...]
    """Each row's number, as a spreadsheet shows it."""
    header_row: int | None
    """None if the table starts straight away with numbers."""


@dataclass(frozen=True)
class Sheet:
    """A table whose header has been found, and whose rows can be read once."""

    origin: str
    headings: tuple[str, ...]
    header_row: int | None
    records: Iterator[Record]
    """Each as wide as the headings."""
    delimiter: str = ""
    content: bytes = b""
    """The whole of a delimited file, as UTF-8."""

    @property
    def header(self) -> tuple[str, ...]:
        """A different name for each column."""
        seen: Counter[str] = Counter()
        names = []
        for k, heading in enumerate(self.headings, 1):
            seen[name := heading or f"column {k}"] += 1
            names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
        return tuple(names)


def read_table(path: PathLike, sheet: str | None = None) -> Table:
    """The header and the text of every cell. `sheet` names a sheet of a workbook."""
    found = open_sheet(path, sheet)
    records = list(found.records)
    used = [
        k
        for k, heading in enumerate(found.headings)
        if heading or any(cells.text(row[k]) for _, row in records)
    ]
    header = found.header
    return Table(
        found.origin,
        tuple(header[k] for k in used),
        tuple(tuple(cells.text(row[k]) for k in used) for _, row in records),
        tuple(number for number, _ in records),
        found.header_row,
    )


def open_sheet(path: PathLike, sheet: str | None = None, origin: str = "") -> Sheet:
    """`origin` names the file in messages."""
    origin, workbook = origin or str(path), Path(path).suffix.lower() in WORKBOOKS
    limit = limits.WORKBOOK_BYTES if workbook else limits.TABLE_BYTES
    try:
        with open(path, "rb") as file:
            content = None if Path(path).stat().st_size > limit else file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{origin}: cannot read it: {error.strerror}.") from None
    if content is None or len(content) > limit:
        raise InputError(f"{origin}: the file is larger than the limit of {limit:,} bytes.")
    return sheet_from(content, origin, sheet)


def sheet_from(content: bytes, origin: str, sheet: str | None = None) -> Sheet:
    """From the bytes of a file. `origin` is its name, whose ending tells a workbook."""
    if Path(origin).suffix.lower() in WORKBOOKS:
        return sheet_of(_workbook_rows(content, sheet, origin), origin)
    return _delimited(content, origin)


def _workbook_rows(content: bytes, name: str | None, origin: str) -> list[list[Any]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if name is not None and name not in book.sheet_names:
            hint = suggestion(name, book.sheet_names)
            raise InputError(f'{origin}: there is no sheet "{name}". {hint}')
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = (
            book.get_sheet_by_name(n, load_merged_cells=False) for n in ([name] if name else shown)
        )
        # A cover sheet holds a few lines of text, and no table.
        filled = [sheet for sheet in sheets if sheet.height]
        tables = [sheet for sheet in filled if sheet.width > 1 and sheet.height > 1] or filled
        return tables[0].to_python(skip_empty_area=False) if tables else []
    except CalamineError as error:
        raise InputError(
            f"{origin}: cannot read it as a workbook ({error}). Save it again, as .xlsx or .csv."
        ) from None


def _delimited(content: bytes, origin: str) -> Sheet:
    import charset_normalizer
    from clevercsv import Detector

    encodings = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
    matches = charset_normalizer.from_bytes(content, cp_isolation=encodings, threshold=1)
    # Text is valid UTF-8 only by design, so that outranks the library's guess from its letters.
    valid = (m for m in matches if "utf_8" in m.could_be_from_charset and b"\0" not in content)
    decoded = next(valid, matches.best())
    if decoded is None or "\0" in (text := str(decoded)):
        raise InputError(f"{origin}: this is not a table of text. Save it as .csv or .xlsx.")
    sample = "\n".join(text[:10_000].splitlines()[: -1 if len(text) > 10_000 else None])
    dialect = Detector().detect(sample or text[:10_000] or ",", delimiters=list(",;\t|"))
    delimiter = (dialect and dialect.delimiter) or ","
    heading, *below = sample.strip().splitlines() or [""]
    if below and "," not in heading and all("," in cells.readings(n) for n in below if n.strip()):
        delimiter = "\t" if "\t" in heading else ";"  # one column, whose commas are decimal marks
    content = text.encode()
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", newline="")
    return replace(sheet_of(_split(lines, delimiter, origin), origin, delimiter), content=content)


def _split(lines: Iterable[str], delimiter: str, origin: str) -> Iterator[list[str]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        yield from reader
    except csv.Error as error:
        raise InputError(
            f'{origin}: cannot read it up to line {reader.line_num} ({error}). Look for a stray ".'
        ) from None


def sheet_of(rows: Iterable[Sequence[Any]], origin: str, delimiter: str = "") -> Sheet:
    """Passes over titles and empty rows, and finds the header if there is one."""
    records = ((number, row) for number, row in enumerate(rows, 1) if _is_filled(row))
    top = list(islice(records, 60))
    if not top:
        raise InputError(f"{origin}: the table is empty.")
    del top[: _titles([row for _, row in top])]
    width = max(_extent(row) for _, row in top)
    headings, header_row = [""] * width, None
    if _is_header([row for _, row in top]):
        header_row, row = top.pop(0)
        width = max(_extent(row), min(width, len(row)))
        headings = [cells.one_line(cells.text(cell)) for cell in row[:width]]
    else:
        width = _usual_extent([row for _, row in top])
        del headings[width:]
    fitted = _fitted(chain(top, records), width, origin, delimiter)
    return Sheet(origin, tuple(headings), header_row, fitted, delimiter)


def _is_filled(row: Sequence[Any]) -> bool:
    if row and type(row[0]) is str and row[0].strip():
        return True
    # A stray cell far down a sheet leaves a million empty rows, which `count` sees quickly.
    return row.count("") < len(row) and _extent(row) > 0


def _extent(row: Sequence[Any]) -> int:
    """How many cells there are, up to the last that is filled."""
    return next((k for k in range(len(row), 0, -1) if cells.text(row[k - 1])), 0)


def _usual_extent(rows: Sequence[Sequence[Any]]) -> int:
    extents = Counter(map(_extent, rows[len(rows) // 2 :]))
    return max(extents, key=lambda extent: (extents[extent], extent))


def _titles(rows: Sequence[Sequence[Any]]) -> int:
    """How many rows stand above the table. A row that could be data is never one of them."""
    usual, lone = _usual_extent(rows), 0
    for k, row in enumerate(rows):
        filled = [cell for cell in row if cells.text(cell)]
        narrow = _extent(row) < usual or (len(filled) == 1 and usual > 2)
        if not narrow or cells.readings(filled[0]):
            return k if _is_header(rows[k:]) else lone
        lone += lone == k and len(filled) == 1
    return 0


def _is_header(rows: Sequence[Sequence[Any]]) -> bool:
    """Whether the first row names the columns. Numbers can, if they count up as years do."""
    first, *rest = rows
    if not (numbers := _numbers(first)):
        return not _among_labels(first, rest)
    if not rest or not _counts_up(numbers):
        return False
    below = [[cells.text(row[k]) for row in rest if k < len(row)] for k in range(len(first))]
    headings = sum(map(_is_heading, map(cells.text, first), below))
    blank_corner = not cells.text(first[0]) and _names_rows(below[0])
    if len(numbers) == 1:
        return headings > 1 or (blank_corner and len(first) == 2 and numbers[0] == 0)
    if headings or blank_corner:
        return numbers[0] == 0 or numbers[0] > 1000
    if numbers[0] in YEARS and len(numbers) == _extent(first):
        others = list(map(_numbers, rest))
        dated = len(numbers) == 2 and any(n in YEARS for row in others for n in row)
        return not dated and not any(map(_counts_up, others))
    # pandas calls columns 0, 1, 2, …
    fractions = not any(cell.isdecimal() for column in below for cell in column[:2])
    return numbers[0] == 0 and len(numbers) >= (4 if fractions else 8)


def _numbers(row: Sequence[Any]) -> list[float]:
    return [value for cell in row if (value := cells.number(cell, ".")) is not None]


def _counts_up(numbers: Sequence[float]) -> bool:
    return bool(numbers) and all(b == a + 1 and a.is_integer() for a, b in pairwise(numbers))


def _names_rows(column: Sequence[str]) -> bool:
    """Whether it could be an index. Above any other column, a blank is a missing value."""
    whole = all(n.is_integer() for cell in column for n in cells.readings(cell).values())
    return whole and all(column) and len(set(column)) == len(column)


def _among_labels(first: Sequence[Any], rest: Sequence[Sequence[Any]]) -> bool:
    """Whether the table holds labels alone, and each cell of `first` recurs in its column."""
    others = [row for row in rest if list(row) != list(first)]  # joined files repeat their header
    recur = (any(cell in row[k : k + 1] for row in others) for k, cell in enumerate(first))
    return all(recur) and not any(map(cells.readings, chain(*others)))


def _is_heading(text: str, below: Sequence[str]) -> bool:
    """Text over numbers, or over labels that recur while it does not."""
    if not text or cells.readings(text) or text in below:
        return False
    return all(map(cells.readings, below[:2])) or 2 * len(set(below)) <= len(below)


def _fitted(records: Iterable[Record], width: int, origin: str, delimiter: str) -> Iterator[Record]:
    for number, row in records:
        if len(row) != width:
            if (extent := _extent(row)) > width:
                hint = "Put a cell that holds a comma in quotes" if delimiter == "," else ""
                raise InputError(
                    f"{origin}: row {number} has {extent} cells, but the table has "
                    f"{counted(width, 'column')}. {hint or 'Give each column a heading'}."
                )
            row = [*row[:width], *[""] * (width - len(row))]
        yield number, row
