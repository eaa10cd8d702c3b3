"""The two themes, and the colours of data: blues and oranges, which colour-blind users can tell
apart. No view relies on colour alone."""

from functools import cache

from rich.style import Style
from textual.color import Color
from textual.theme import Theme

from kranz.report import style


def _variables(background: str, scroll_bar: str) -> dict[str, str]:
    blank = ("block-cursor-foreground", "scrollbar-background", "scrollbar-corner-color")
    return {"block-cursor-text-style": "none", "scrollbar": scroll_bar} | dict.fromkeys(
        blank, background
    )


DARK = Theme(
    name="kranz-dark",
    primary=style.SKY,
    secondary="#8fa1b3",
    accent=style.ORANGE,
    success=style.SKY,
    warning=style.ORANGE,
    error="#ff8a4c",
    foreground="#e2e8ef",
    background="#12171d",
    surface="#1d252e",
    panel="#28333f",
    variables=_variables("#12171d", "#3a4654"),
)
LIGHT = Theme(
    name="kranz-light",
    primary=style.BLUE,
    secondary="#566473",
    accent="#a35400",
    success=style.BLUE,
    warning="#a35400",
    error="#b83c00",
    foreground="#1c2430",
    background="#fcfcfb",
    surface="#edf1f4",
    panel="#dae1e8",
    dark=False,
    variables=_variables("#fcfcfb", "#bcc6d0"),
)
SHADES = 24


class Ink:
    """The styles of cells on a dark or a light theme."""

    def __init__(self, theme: Theme) -> None:
        self.plain = Style()
        self.faint = Style(color=theme.secondary)
        self.good = Style(color=theme.primary, bold=True)
        self.warn = Style(color=theme.warning, bold=True)
        self.series = (
            (style.SKY, style.ORANGE, style.GREEN, style.PURPLE, style.YELLOW, "#e2e8ef")
            if theme.dark
            else (style.BLUE, style.VERMILION, style.GREEN, style.PURPLE, style.ORANGE, "#1c2430")
        )
        empty = Color.parse(str(theme.surface))
        self._ramps = [
            [_filled(empty.blend(Color.parse(full), step / SHADES)) for step in range(SHADES + 1)]
            for full in self.series
        ]

    def shade(self, strength: float, series: int = 0) -> Style:
        """A cell filled more strongly as `strength` goes from 0 to 1."""
        step = round(min(strength, 1) * SHADES) if strength > 0 else 0
        return self._ramps[series % len(self._ramps)][step]

    def signed(self, strength: float) -> Style:
        """Orange above zero and blue below, as in the figures."""
        return self.shade(abs(strength), int(strength > 0))


def _filled(background: Color) -> Style:
    text = "#10151b" if background.brightness > 0.5 else "#f4f7fa"
    return Style(color=text, bgcolor=background.hex6)


@cache
def ink(dark: bool) -> Ink:
    return Ink(DARK if dark else LIGHT)
