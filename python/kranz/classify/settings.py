"""The settings of classifying."""

from dataclasses import dataclass

from kranz.settings import SeededSettings, setting


@dataclass(frozen=True, kw_only=True)
class ClassifySettings(SeededSettings):
    gene: str | None = setting(None, "The gene whose model to use, if not the top-ranked one.")
    min_coverage: float = setting(
        0.75,
        "Give no class when the sites that can be read carry less than this share of the "
        "model's weight.",
        low=0.01,
        high=1,
        advanced=True,
    )
    min_identity: float = setting(
        0.5,
        "Take a sequence for another gene when less than this share of its aligned residues "
        "match the model's consensus.",
        low=0,
        high=1,
        advanced=True,
    )
