"""Groups of genes to screen as wholes."""

import re
from collections.abc import Sequence
from typing import Any

from kranz.errors import InputError
from kranz.readers.grid import read_grid
from kranz.readers.labels import class_key
from kranz.readers.names import name_key

_GROUP_HEADINGS = ("complex", "complexes", "group", "gene group", "set", "pathway")
_GENE_HEADINGS = ("gene", "genes", "gene name", "subunit", "subunits", "members", "protein")


def read_groups(source: Any, genes: Sequence[str] = ()) -> dict[str, tuple[str, ...]]:
    """Read a table with a group's name and one or more of its genes on each row.

    Without headings, the names of the known `genes` tell which column is which.
    """
    known = set(map(name_key, genes))
    headings = set(map(name_key, _GROUP_HEADINGS + _GENE_HEADINGS))

    def members(cell: str) -> list[str]:
        parts = [cell] if name_key(cell) in known else re.split(r"[\s,;|]+", cell)
        return [part for part in parts if part]

    def count_known(cells: Sequence[str]) -> int:
        return sum(name_key(gene) in known for cell in cells for gene in members(cell))

    def has_header(first: Sequence[str], rest: Sequence[Sequence[str]]) -> bool:
        return not count_known(first) and any(name_key(cell) in headings for cell in first)

    grid = read_grid(source, header=has_header)
    if len(grid.columns) < 2:
        raise InputError(f"{grid.source} needs a column of groups' names and one of their genes.")
    gene_at = grid.find(*_GENE_HEADINGS)
    others = [at for at in range(len(grid.columns)) if at != gene_at]
    group_at = grid.find(*_GROUP_HEADINGS)
    if group_at is None:
        group_at = min(others, key=lambda at: count_known(grid.columns[at]))
    gene_columns = [at for at in others if at != group_at] if gene_at is None else [gene_at]

    spelling: dict[str, str] = {}
    groups: dict[str, dict[str, str]] = {}
    for row, name in enumerate(grid.columns[group_at]):
        if not name:
            raise grid.error(row, group_at, "should be a group's name.")
        group = groups.setdefault(spelling.setdefault(class_key(name), name), {})
        for at in gene_columns:
            group |= {name_key(gene): gene for gene in members(grid.columns[at][row])}
    if empty := [name for name, group in groups.items() if not group]:
        raise InputError(f"{grid.source} lists no gene for {empty[0]}.")
    return {name: tuple(group.values()) for name, group in groups.items()}
