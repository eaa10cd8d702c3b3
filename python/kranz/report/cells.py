"""How a table's values read on a page or a screen."""

import math


def format_cell(value: object) -> str:
    """A value on one line, with as many digits as a reader can use."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return " ".join(str(value).split())
    if math.isnan(value):
        return ""
    size = abs(value)
    if 0 < size < 0.0005:
        return f"{value:.0e}"
    return f"{value:.{3 if size < 100 else 0}f}"
