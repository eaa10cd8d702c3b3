"""Previews of sequence files."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any

import polars as pl

from kranz.readers.sequences import list_sequence_files
from kranz.tui.previews.model import Preview
from kranz.tui.text import count
from kranz.tui.widgets.table import TableSheet


def preview_sequences(values: Mapping[str, Any]) -> Preview:
    listing = list_sequence_files(values["paths"])
    formats = Counter(file.format for file in listing.files)
    kinds = ", ".join(count(number, f"{name} file") for name, number in formats.items())
    frame = pl.DataFrame(
        {
            "file": [file.path.name for file in listing.files],
            "format": [file.format for file in listing.files],
            "kB": [-(-file.path.stat().st_size // 1000) for file in listing.files],
        }
    )
    return Preview(f"Sequences: {kinds}.", listing.notes, partial(TableSheet, "Files", frame))


preview_alignments = preview_sequences
