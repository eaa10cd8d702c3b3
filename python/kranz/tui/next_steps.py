"""What can follow a saved run."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from kranz.settings import SeededSettings, declared


@dataclass(frozen=True)
class Step:
    """A key that takes a run of one command into another."""

    key: str
    label: str
    summary: str
    command: str
    inputs: Callable[[Path], dict[str, Any]]
    """From the run's folder."""
    at_once: bool = False
    """Whether it starts without its form."""


_PREDICT = Step("n", "Predict", "Predict new species", "predict", lambda run: {"run": run})
STEPS = {
    "landscape": (_PREDICT,),
    "screen": (
        Step(
            "o",
            "Order",
            "Infer the order of the gene's substitutions",
            "substitutions",
            lambda run: {"run": run},
            at_once=True,
        ),
        Step("n", "Classify", "Classify new sequences", "classify", lambda run: {"run": run}),
    ),
    "score": (
        Step(
            "n",
            "Landscape",
            "Infer the order of these traits",
            "landscape",
            lambda run: {"table": run / "traits.csv"},
        ),
    ),
    "prepare": (
        Step(
            "n",
            "Screen",
            "Screen these alignments",
            "screen",
            lambda run: {"paths": (run / "alignments",), "tree": _existing(run / "tree.nwk")},
        ),
    ),
}


def _existing(path: Path) -> Path | None:
    return path if path.exists() else None


def has_budget(options: type[SeededSettings]) -> bool:
    return any(entry.budget for entry in declared(options))


def with_more_time(options: SeededSettings, *, converged: bool) -> SeededSettings:
    """Twice every limit. A run that had met its targets gets twice those too."""
    larger: dict[str, Any] = {}
    for entry in declared(type(options)):
        if entry.budget and (converged or not entry.name.startswith("min_")):
            value = getattr(options, entry.name)
            doubled = None if value is None else max(2 * value, 10)
            larger[entry.name] = min(doubled, entry.high) if doubled and entry.high else doubled
    return replace(options, **larger)
