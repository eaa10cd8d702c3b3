"""What a preview holds. It is read on a thread, and its sheet is made later."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from textual.widget import Widget


@dataclass(frozen=True)
class Preview:
    summary: str
    """The kind of data and its size, or what is wrong with it."""
    notes: Sequence[str] = ()
    sheet: Callable[[], Widget] | None = None
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The names that settings may take, by the setting's name or else its metavar."""
    faulty: bool = False
