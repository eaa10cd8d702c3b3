"""The options of `kranz prepare`."""

from dataclasses import dataclass
from pathlib import Path

from kranz.sequences.settings import PrepareSettings
from kranz.settings import REQUIRED, setting


@dataclass(frozen=True, kw_only=True)
class Options(PrepareSettings):
    paths: tuple[Path, ...] = setting(
        REQUIRED,
        "GenBank or EMBL records, unaligned FASTA files, or folders of them.",
        positional=True,
        metavar="PATH",
    )
    labels: Path | None = setting(
        None, "A table of each species' class, to find the trait's origins on the tree."
    )
    class_column: str | None = setting(
        None, "The label table's column of classes.", metavar="COLUMN", advanced=True
    )
    trait_class: str | None = setting(
        None, "The class that has the trait, if not C4 or the like.", metavar="NAME", advanced=True
    )
