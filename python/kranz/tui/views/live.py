"""What is shown of an analysis while it runs."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Static

from kranz.landscape.live import ChainStatus
from kranz.tui.text import plain
from kranz.tui.views.genes import CAPTION, leading_first
from kranz.tui.views.pages import captioned
from kranz.tui.widgets.chart import Chart
from kranz.tui.widgets.order import OrderMap
from kranz.tui.widgets.table import SearchableTable, TableSheet


class LiveView(Vertical):
    """A view of one kind of `Progress.detail`."""

    @staticmethod
    def takes(detail: object) -> bool:
        raise NotImplementedError

    def show(self, details: Sequence[Any]) -> None:
        """`details` came since the last call."""
        raise NotImplementedError


class Chains(LiveView):
    @staticmethod
    def takes(detail: object) -> bool:
        return isinstance(detail, ChainStatus)

    def compose(self) -> ComposeResult:
        self._verdict, self._gauges = Static(id="verdict"), Static(id="gauges")
        self._trace = Chart("Log-likelihood", "by draw")
        self.order = OrderMap("The order so far")
        self.order.narrowest = 2
        self.order.HELP = _CHAINS_HELP  # type: ignore[misc]
        yield self._verdict
        yield self._gauges
        yield Horizontal(self._trace, self.order, id="chains")

    def on_mount(self) -> None:
        self.order.focus()

    def show(self, details: Sequence[ChainStatus]) -> None:
        status = details[-1]
        targets = status.targets
        self._verdict.update(plain(status.verdict, "bold"), layout=False)
        gauges = (
            _gauge("R-hat", status.rhat, "≤", targets.rhat, ".3f"),
            _gauge("ESS", status.ess_bulk, "≥", targets.ess_bulk, ",.0f"),
            _gauge("tail ESS", status.ess_tail, "≥", targets.ess_tail, ",.0f"),
            plain(f"{status.draws:,} draws" if self.size.width > 100 else "", "$secondary"),
        )
        self._gauges.update(plain("   ").join(gauges), layout=False)
        # The first draws are far from the rest, and would flatten the traces.
        start = 0 if status.warming_up else len(status.trace_draws) // 10
        lines = {f"chain {at + 1}": chain[start:] for at, chain in enumerate(status.trace)}
        self._trace.show(status.trace_draws[start:].astype(np.float64), lines)
        if status.acquisition.size:
            self.order.show(status.traits, status.acquisition)


_CHAINS_HELP = f"""
    **Live chains.** Several chains explore the same question from different starts. They agree
    once their traces are level bands of noise at one height. **R-hat** measures that: 1 is
    perfect. **ESS** is how many independent draws they are worth. The run ends by itself when
    every trait meets all three targets.
    {OrderMap.HELP}"""


def _gauge(name: str, value: float, relation: str, target: float, style: str) -> Content:
    met = value <= target if relation == "≤" else value >= target
    shown = format(value, style) if math.isfinite(value) else "-"
    state = plain(f"{'✓' if met else '○'} {name} {shown}", "$success" if met else "$warning")
    return state + plain(f" ({relation} {target:,g})", "$secondary")


class Genes(LiveView):
    """The genes finished so far, the best first."""

    @staticmethod
    def takes(detail: object) -> bool:
        return isinstance(detail, dict) and "gene" in detail

    def compose(self) -> ComposeResult:
        self.sheet = TableSheet("Genes so far", pl.DataFrame())
        yield captioned(CAPTION, SearchableTable(self.sheet))

    def on_mount(self) -> None:
        self.sheet.sort_by("lineage_accuracy", descending=True)
        self.sheet.focus()

    def show(self, details: Sequence[dict[str, Any]]) -> None:
        new = leading_first(pl.DataFrame(details, infer_schema_length=None))
        self.sheet.show(pl.concat([self.sheet.whole, new], how="diagonal_relaxed", rechunk=True))


VIEWS = (Chains, Genes)
