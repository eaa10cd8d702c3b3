"""The options of `kranz classify`."""

from dataclasses import dataclass
from pathlib import Path

from kranz.settings import REQUIRED, SeededSettings, setting


@dataclass(frozen=True, kw_only=True)
class Options(SeededSettings):
    run: Path = setting(REQUIRED, "The folder of a screen run.", positional=True)
    paths: tuple[Path, ...] = setting(
        REQUIRED,
        "Proteins, coding sequences or whole plastomes, or folders of them.",
        positional=True,
        metavar="PATH",
    )
    gene: str | None = setting(None, "The gene whose model to use, if not the top-ranked one.")
    min_coverage: float = setting(
        0.75,
        "Give no class when the covered sites carry less than this share of the model's weight.",
        low=0,
        high=1,
        advanced=True,
    )
