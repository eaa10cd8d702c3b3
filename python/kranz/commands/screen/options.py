"""The inputs and settings of `kranz screen`."""

from dataclasses import dataclass
from pathlib import Path

from kranz.screen.settings import ScreenSettings
from kranz.sequences.settings import PrepareSettings
from kranz.settings import REQUIRED, setting


@dataclass(frozen=True, kw_only=True)
class Options(PrepareSettings, ScreenSettings):
    paths: tuple[Path, ...] = setting(
        REQUIRED,
        "Alignments, one for each gene, or GenBank records; or folders of them.",
        positional=True,
        metavar="PATH",
    )
    labels: Path | None = setting(
        None,
        "A table of species and their class, and optionally lineage. By default both are read "
        "from headers such as C4_lineage_Genus species.",
        metavar="FILE",
    )
    tree: Path | None = setting(
        None, "A tree of the species, on which to find the lineages.", metavar="FILE"
    )
    structure: Path | None = setting(
        None, "A PDB or mmCIF structure on which to place the top sites.", metavar="FILE"
    )
    complexes: Path | None = setting(
        None,
        "A table of gene groups to screen as wholes. By default the seven plastid complexes.",
        metavar="FILE",
    )
    overlap: Path | None = setting(
        None, "An earlier screen, whose key sites to compare with these.", metavar="RUN"
    )
    class_column: str | None = setting(
        None, "The label table's column of classes.", metavar="COLUMN", advanced=True
    )
    trait_class: str | None = setting(
        None,
        "The class that has the trait; the other is the control. By default C4, true, yes or "
        "the like, else the rarer class.",
        metavar="NAME",
        advanced=True,
    )
