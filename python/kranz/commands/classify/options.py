"""The options of `kranz classify`."""

from dataclasses import dataclass
from pathlib import Path

from kranz.classify.settings import ClassifySettings
from kranz.settings import REQUIRED, setting


@dataclass(frozen=True, kw_only=True)
class Options(ClassifySettings):
    run: Path = setting(REQUIRED, "The folder of a screen run.", positional=True)
    paths: tuple[Path, ...] = setting(
        REQUIRED,
        "Proteins, coding sequences or whole plastomes, or folders of them.",
        positional=True,
        metavar="PATH",
    )
