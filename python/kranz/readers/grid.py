"""The one reader of every table: cells of text that know where they came from."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from kranz.errors import InputError
from kranz.readers.cells import PACKED, is_missing, is_number, is_value, plain, state_of
from kranz.readers.names import list_names, name_key
from kranz.readers.rows import Row, Sheet, read_sheet, usual_width

NAME_HEADINGS = (
    *("species", "speciesname", "scientificname", "taxon", "taxa", "organism", "name", "names"),
    *("descendant", "isolate", "strain", "sample", "sequence", "tip", "tiplabel", "accession"),
    *("id", "sampleid", "speciesid", "patient", "case"),
)
"""Keys of the headings of a column of row names, the most telling first."""
_HEADINGS = {*NAME_HEADINGS, "class", "label", "group", "gene", "genes", "complex", "lineage"}
_INDEX_HEADING = re.compile(r"|x|index|unnamed:\d+|\.\.\.1|\.rownames")
_SAMPLE = 200
_DECIMAL = {
    ".": re.compile(r"[-+]?(\d+|[1-9]\d{0,2}(,\d{3})+)?(\.\d*)?(e[-+]?\d+)?"),
    ",": re.compile(r"[-+]?(\d+|[1-9]\d{0,2}(\.\d{3})+)?(,\d*)?(e[-+]?\d+)?"),
}


class CellError(InputError):
    """A fault at one place in a table. `row` and `column` count from 1, as in the file."""

    def __init__(self, message: str, row: int | None = None, column: int | None = None) -> None:
        super().__init__(message)
        self.row, self.column = row, column


@dataclass(frozen=True)
class Grid:
    """A rectangular table without its titles, blank rows and index. Methods count from 0."""

    source: str
    header: tuple[str, ...] | None
    columns: tuple[tuple[str, ...], ...]
    row_numbers: tuple[int, ...]
    """Of each row in the file."""
    column_numbers: tuple[int, ...]
    header_number: int = 0
    separator: str = ""
    notes: tuple[str, ...] = ()
    """Sentences on what was skipped."""

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*self.columns, strict=True))

    def heading(self, column: int) -> str:
        """The column's name in the header, or else `column N`."""
        return (self.header and self.header[column]) or f"column {self.column_numbers[column]}"

    def find(self, *headings: str) -> int | None:
        """The column with the first of these headings that the table has."""
        keys = [name_key(heading) for heading in self.header or ()]
        return next((keys.index(key) for key in map(name_key, headings) if key in keys), None)

    def error(self, row: int | None, column: int, problem: str) -> CellError:
        """`FILE, row 3, column 2 (NAME): 'VALUE' PROBLEM`. A row of None is the header."""
        place = self.column_numbers[column]
        if row is None:
            number, name, value = self.header_number, "", self.heading(column)
        else:
            number, value = self.row_numbers[row], self.columns[column][row]
            name = f" ({self.header[column]})" if self.header and self.header[column] else ""
        where = f"{self.source}, row {number}, column {place}{name}"
        return CellError(f"{where}: {_quote(value)} {problem}", number, place)

    def numbers(self, column: int) -> list[float]:
        """The column's numbers, with NaN for missing ones. Any other text is an error."""
        return [self._number(row, column) for row in range(len(self.row_numbers))]

    def _number(self, row: int, column: int) -> float:
        cell = self.columns[column][row]
        if is_missing(cell) or plain(cell) == "-":
            return math.nan
        readings = _readings(cell)
        if not readings:
            raise self.error(row, column, "is not a number.")
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        if self._decimal_mark is None:
            problem = f"could be {readings['.']:g} or {readings[',']:g}. Write it as one of these."
            raise self.error(row, column, problem)
        return readings[self._decimal_mark]

    @cached_property
    def _decimal_mark(self) -> str | None:
        """The mark that the table's unambiguous numbers use, or else that its separator implies."""
        cells = {cell for column in self.columns for cell in column if is_number(cell)}
        marks = {next(iter(found)) for cell in cells if len(found := _readings(cell)) == 1}
        if marks:
            return marks.pop() if len(marks) == 1 else None
        if not any("," in cell for cell in cells):
            return "."
        return "," if self.separator == ";" else None


def _readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that makes a number of it."""
    text = re.sub(r"(?<=\d)['\s](?=\d{3}(?!\d))|\s?%$", "", plain(cell))
    found = {}
    for mark, other in (".,", ",."):
        if is_number(cell) and _DECIMAL[mark].fullmatch(text):
            value = float(text.replace(other, "").replace(mark, "."))
            if math.isfinite(value):
                found[mark] = value
    return found


def _quote(value: str) -> str:
    return repr(value if len(value) <= 60 else value[:57] + "...")


def looks_like_header(first: Sequence[str], rest: Sequence[Sequence[str]]) -> bool:
    """Whether `first` names the columns of the rows in `rest`."""
    if _has_heading(first) or _numbers_the_columns(first, rest):
        return True
    named = valued = 0
    for column, cell in enumerate(first):
        below = [row[column] for row in rest if column < len(row) and row[column]]
        if not cell or 2 * sum(map(is_value, below)) < len(below):
            continue
        if below and len(cell) == 1 and cell.isalpha() and is_value(cell):
            named += any(map(str.isdigit, below))  # N, T, F and Y may be headings too.
        elif not is_value(cell):
            named += bool(below or not rest)
        elif state_of(cell) is None and below and None not in map(state_of, below):
            named += 1  # A number, such as a site's position, over a trait.
        else:
            valued += 1
    return named > valued


def _has_heading(cells: Sequence[str]) -> bool:
    return any(name_key(cell) in _HEADINGS for cell in cells)


def _numbers_the_columns(first: Sequence[str], rest: Sequence[Sequence[str]]) -> bool:
    """Whether a row counts the columns, as pandas does, and so cannot be a row of states."""

    def counts_from(start: int, cells: Sequence[str]) -> bool:
        return list(cells) == [str(start + at) for at in range(len(cells))]

    numbers = [cell for cell in (first if is_number(first[0]) else first[1:]) if cell]
    has_index = not first[0] and len(rest) > 2 and counts_from(0, [row[0] for row in rest])
    counts = counts_from(0, numbers) or counts_from(1, numbers)
    return bool(rest) and counts and ("3" in numbers or has_index)


def read_grid(
    source: Any,
    *,
    header: bool | Callable[[Sequence[str], Sequence[Sequence[str]]], bool] = looks_like_header,
) -> Grid:
    """Read a table from a path, a polars or pandas frame, or an array.

    `header` says whether the first row names the columns, or decides from that row and the next.
    """
    sheet = read_sheet(source)
    rows, notes = (sheet.rows, ()) if sheet.header else _without_captions(sheet)
    if not rows:
        raise InputError(f"{sheet.source} is empty.")
    head, *body = rows
    if _lacks_corner(head, body):
        head, header = Row(head.number, ["", *head.cells]), True
    if callable(header):
        header = header(head.cells, [row.cells for row in body[:_SAMPLE]])
    has_header = sheet.header or header
    if not has_header:
        body = rows
    if not body:
        raise InputError(f"{sheet.source} has a header but no rows.")
    width = _check_widths(sheet.source, head if has_header else None, body)
    padded = (row.cells if len(row.cells) == width else _fit(row.cells, width) for row in body)
    columns = list(zip(*padded, strict=True))
    names = _fit(head.cells, width) if has_header else None
    kept = _used_columns(names, columns)
    if not kept:
        raise InputError(f"{sheet.source} is empty.")
    return Grid(
        sheet.source,
        tuple(" ".join(names[column].removeprefix("# ").split()) for column in kept)
        if names
        else None,
        tuple(columns[column] for column in kept),
        tuple(row.number for row in body),
        tuple(column + 1 for column in kept),
        head.number,
        sheet.separator,
        (*sheet.notes, *notes),
    )


def _fit(cells: list[str], width: int) -> list[str]:
    return cells[:width] + [""] * (width - len(cells))


def _extent(cells: list[str]) -> int:
    """The number of cells up to the last that is filled."""
    return next((end for end in range(len(cells), 0, -1) if cells[end - 1]), 0)


def _without_captions(sheet: Sheet) -> tuple[list[Row], tuple[str, ...]]:
    """Drop comments, titles above the table, and footnotes set off below it."""
    width = usual_width(sheet.rows)[0]
    rows = [
        row
        for row in sheet.rows
        if not row.cells[0].startswith("#") or (len(row.cells) == width and _filled(row) > 1)
    ]
    sample = rows[:_SAMPLE]
    span = max((_filled(row) for row in sample if len(row.cells) == width), default=0)
    start, end = 0, len(rows)
    while start < end - 1 and _is_title(rows[start], rows[start + 1 : start + 30], width, span):
        start += 1
    for last in range(end - 1, max(start, end - 30), -1):
        if not _is_caption(rows[last], span):
            break
        if rows[last].number > rows[last - 1].number + 1 and _is_prose(rows[last], width):
            end = last
    skipped = [str(row.number) for row in (*rows[:start], *rows[end:]) if row.cells[0] != "sep="]
    plural = "s" * (len(skipped) > 1)
    note = f"Skipped row{plural} {list_names(skipped)} as text outside the table."
    return rows[start:end], (note,) if skipped else ()


def _filled(row: Row) -> int:
    return len(row.cells) - row.cells.count("")


def _is_caption(row: Row, span: int) -> bool:
    """Whether a row is a little text, where the table's rows fill up to `span` cells."""
    filled = [cell for cell in row.cells if cell]
    if span == 2 and not row.cells[0]:  # A header over an unnamed first column.
        return False
    return 2 * len(filled) <= span and not any(map(is_value, filled))


def _is_prose(row: Row, width: int) -> bool:
    """Whether a caption is more than the name of a species with no data."""
    text = " ".join(row.cells)
    return len(row.cells) != width or len(text.split()) > 3 or ":" in text


def _is_title(row: Row, later: list[Row], width: int, span: int) -> bool:
    if _is_caption(row, span):
        return True
    if any(state_of(cell) is not None and not is_missing(cell) for cell in row.cells):
        return False
    if _has_heading(later[0].cells) and not any(map(is_value, later[0].cells)):
        return not _has_heading(row.cells) or len(row.cells) != width
    odd = len(row.cells) not in (width, width - 1) or 2 * _filled(row) <= span
    if odd and _is_packed(later[-1].cells):
        return not _is_packed(row.cells[-1:])
    return (odd or len(row.cells) < width) and any(
        _filled(other) > span / 2
        and len(other.cells) in (width, width - 1)
        and looks_like_header(other.cells, [rest.cells for rest in later[at + 1 :]])
        for at, other in enumerate(later[:-1])
    )


def _is_packed(cells: Iterable[str]) -> bool:
    return all(PACKED.fullmatch(cell) for cell in cells)


def _lacks_corner(head: Row, body: list[Row]) -> bool:
    """Whether this is R's layout, in which the header has no cell over the row names."""
    width = len(head.cells) + 1
    return (
        bool(body)
        and all(len(row.cells) == width for row in body)
        and any(row.cells[-1] for row in body)
        and not all(map(is_value, head.cells))
        and (name_key(head.cells[0]) not in NAME_HEADINGS or body[0].cells[0] == "1")
        and len({row.cells[0] for row in body}) == len(body)
        and not {row.cells[0] for row in body} <= {"0", "1"}
    )


def _check_widths(source: str, head: Row | None, body: list[Row]) -> int:
    """The number of columns. A row with too many or too few cells is an error."""
    width = len(head.cells) if head else usual_width(body)[0]
    least = _extent(head.cells) if head else min(width, max(_extent(row.cells) for row in body))
    model = "the header has" if head else "the other rows have"
    for number, cells in body:
        if len(cells) < least:
            column, detail = len(cells) + 1, f"It ends after {_quote(cells[-1])}"
        elif len(cells) > width and any(cells[width:]):
            column = _extent(cells)
            detail = f"The last is {_quote(cells[column - 1])}"
        else:
            continue
        raise CellError(
            f"{source}, row {number}, column {column}: the row has {len(cells)} "
            f"cell{'s' * (len(cells) > 1)}, but {model} {width}. {detail}.",
            number,
            column,
        )
    return width


def _used_columns(names: list[str] | None, columns: list[tuple[str, ...]]) -> list[int]:
    """All but empty margins and the index that R or pandas adds."""
    if names is None:
        filled = [at for at, column in enumerate(columns) if any(column)]
        return list(range(filled[0], filled[-1] + 1))
    kept = [at for at, column in enumerate(columns) if names[at] or any(column)]
    while len(kept) > 1 and _is_index(names[kept[0]], columns[kept[0]]):
        del kept[0]
    return kept


def _is_index(heading: str, column: tuple[str, ...]) -> bool:
    return (
        _INDEX_HEADING.fullmatch(name_key(heading)) is not None
        and (name_key(heading) != "x" or len(column) > 3)
        and all(map(str.isdigit, column))
        and len(set(column)) == len(column)
    )
