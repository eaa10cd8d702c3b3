"""Where a command runs and where its results go. None of this changes a result."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from kranz.settings import Settings, setting

RUNS_FOLDER = Path("kranz-runs")
"""Holds the runs that are given no `--out`."""


@dataclass(frozen=True, kw_only=True)
class RunSettings(Settings):
    out: Path | None = setting(
        None, "The folder for the results: a new one in kranz-runs unless given.", metavar="DIR"
    )
    overwrite: bool = setting(False, "Replace a run that is already in that folder.", advanced=True)
    formats: tuple[Literal["svg", "pdf"], ...] = setting(
        (), "Save every figure in these formats too, beside its PNG.", advanced=True
    )
    threads: int | None = setting(
        None, "Number of threads: one for each core unless given.", low=1, high=1024, advanced=True
    )
    scheduler: str | None = setting(
        None,
        "Send the work to the Dask scheduler at this address.",
        advanced=True,
        metavar="ADDRESS",
    )
