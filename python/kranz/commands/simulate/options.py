"""The options of `kranz simulate`."""

from dataclasses import dataclass
from typing import Literal

from kranz.landscape.settings import TableSimulationSettings
from kranz.screen.settings import AlignmentSimulationSettings
from kranz.settings import SeededSettings, setting


@dataclass(frozen=True, kw_only=True)
class Kind(SeededSettings):
    kind: Literal["routes", "network", "fixed-order", "linked-blocks", "tree", "alignments"] = (
        setting(
            "routes",
            "A table of groups with different routes, from a random network, from one fixed order, "
            "from four linked blocks, or evolved on a tree; or alignments with planted sites.",
            positional=True,
        )
    )


@dataclass(frozen=True, kw_only=True)
class Options(AlignmentSimulationSettings, TableSimulationSettings, Kind):
    species: int | None = setting(None, "Number of species.", low=2, high=100_000)
