"""The settings of scoring."""

from dataclasses import dataclass
from typing import Literal

from kranz.settings import SeededSettings, setting


@dataclass(frozen=True, kw_only=True)
class ScoreSettings(SeededSettings):
    method: Literal["em", "linkage", "control"] = setting(
        "em",
        "How to split a trait's values: a two-component mixture, complete-linkage clustering, "
        "or by the nearest control.",
    )
    by_control: tuple[str, ...] = setting(
        (),
        "Traits that are not comparable across studies: score these by the nearest control.",
        metavar="TRAIT",
    )
    log: tuple[str, ...] = setting(
        (), "Traits to score on a logarithmic scale.", advanced=True, metavar="TRAIT"
    )
