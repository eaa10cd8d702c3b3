"""Line charts."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from textual_plot import HiResMode, PlotWidget

from kranz.tui.text import plain
from kranz.tui.theme import ink

Line = tuple[NDArray[np.float64], NDArray[np.float64]]


class Chart(PlotWidget, can_focus=False):
    """Lines in the theme's colours, with their names on the bottom edge."""

    def __init__(
        self, title: str, lines: Sequence[Line] = (), names: Sequence[str] = (), unit: str = ""
    ) -> None:
        super().__init__(allow_pan_and_zoom=False)
        self.border_title = plain(title)
        self._lines, self._names, self._unit = lines, names, unit

    def on_mount(self) -> None:
        self.margin_top, self.margin_bottom, self.margin_left = 0, 1, 7
        self.app.theme_changed_signal.subscribe(self, lambda theme: self._draw())
        self.call_after_refresh(self._draw)

    def on_resize(self) -> None:
        self._draw()

    def show(self, lines: Sequence[Line], names: Sequence[str]) -> None:
        self._lines, self._names = lines, names
        self._draw()

    def _draw(self) -> None:
        colours = ink(self.app.current_theme.dark).series
        legend = plain(self._unit)
        self.clear()
        for index, ((x, y), name) in enumerate(zip(self._lines, self._names, strict=True)):
            colour = colours[index % len(colours)]
            legend += plain(" ━ ", colour) + plain(name)
            known = np.isfinite(x) & np.isfinite(y)
            if known.sum() > 1:
                self.plot(x[known], y[known], line_style=colour, hires_mode=HiResMode.BRAILLE)
        self.border_subtitle = legend
        if span := [value for x, _ in self._lines if len(x) for value in (x.min(), x.max())]:
            self.set_xticks(_ticks(min(span), max(span), self.size.width // 12))


def _ticks(low: float, high: float, most: int) -> list[float]:
    """Round whole numbers, few enough not to run into each other."""
    steps = (digit * 10**power for power in range(12) for digit in (1, 2, 5))
    step = next(step for step in steps if (high - low) / step <= max(most, 2))
    return list(range(math.ceil(low / step) * step, int(high) + 1, step))
