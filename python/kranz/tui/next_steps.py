"""What can follow a saved run."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from kranz.commands.invocation import options_of
from kranz.errors import InputError
from kranz.report.folder import SavedRun
from kranz.settings import SeededSettings, declared


@dataclass(frozen=True)
class Step:
    """A key that takes a run of one command into another."""

    key: str
    label: str
    summary: str
    command: str
    inputs: Mapping[str, str]
    """Settings as paths in the run's folder. The step is offered if the first is there."""
    carried: tuple[str, ...] = ()
    """Settings that keep the value that they had in the run."""
    at_once: bool = False
    """Whether it starts without its form."""

    def follows(self, run: SavedRun) -> bool:
        return (run.path / next(iter(self.inputs.values()))).exists()

    def values(self, run: SavedRun) -> dict[str, Any]:
        paths = {name: run.path / file for name, file in self.inputs.items()}
        values: dict[str, Any] = {name: path for name, path in paths.items() if path.exists()}
        with suppress(InputError):  # The run's own inputs may have been in memory.
            values |= {name: getattr(options_of(run)[1], name) for name in self.carried}
        return values


_RUN = {"run": "."}
_TRAITS = {"table": "traits.csv", "tree": "tree.nwk"}
_ALIGNMENTS = {"paths": "alignments", "tree": "tree.nwk"}
_LANDSCAPE = Step("n", "Landscape", "Infer the order of these traits", "landscape", _TRAITS)
_SCREEN = Step("n", "Screen", "Screen these alignments", "screen", _ALIGNMENTS)
_ORDER = "Infer the order of the chosen gene's substitutions"
STEPS = {
    "landscape": (Step("n", "Predict", "Predict new species", "predict", _RUN),),
    "screen": (
        Step("o", "Order", _ORDER, "substitutions", _RUN, at_once=True),
        Step("n", "Classify", "Classify new sequences", "classify", _RUN),
    ),
    "score": (_LANDSCAPE,),
    "prepare": (replace(_SCREEN, carried=("labels",)),),
    "simulate": (_LANDSCAPE, _SCREEN),
}


def has_budget(options: type[SeededSettings]) -> bool:
    return any(entry.budget for entry in declared(options))


def with_more_time(options: SeededSettings, *, finer: bool) -> SeededSettings:
    """Twice every limit. With `finer`, twice the targets too."""
    larger: dict[str, Any] = {}
    for entry in declared(type(options)):
        if entry.budget and (finer or not entry.name.startswith("min_")):
            value = getattr(options, entry.name)
            doubled = None if value is None else max(2 * value, 10)
            larger[entry.name] = min(doubled, entry.high) if doubled and entry.high else doubled
    return replace(options, **larger)
