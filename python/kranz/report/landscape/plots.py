"""Which figures a landscape gets, and the numbers that go into each."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kranz.landscape.analysis import Landscape
from kranz.landscape.comparison import Comparison
from kranz.landscape.fitting import Fit
from kranz.landscape.fixed_order import FixedOrder
from kranz.landscape.observations import Observations, flip
from kranz.landscape.robustness import Robustness
from kranz.landscape.routes import Routes
from kranz.landscape.validation import Validation
from kranz.readers.data import ABSENT, PRESENT, UNKNOWN
from kranz.report.landscape import draw_cells, draw_checks, draw_order
from kranz.report.landscape.axes import grid_size, list_size, pitch
from kranz.report.model import Plot
from kranz.report.style import DIVERGING, shorten

MOST_SPECIES = 60
_PATHS = 50
_TRACE_POINTS = 600
_LEGEND_INCHES = 1.5


def plots_of(result: Landscape, highlighted: Sequence[int]) -> Iterator[Plot]:
    fit = result.fit
    traits, order = result.order["trait"].to_list(), fit.mean_order
    yield Plot(
        "acquisition",
        "When each trait is " + ("lost" if fit.data.losses else "acquired"),
        "A circle's area is the posterior mean probability of that step, and its halo adds "
        "one posterior SD; max is the largest halo. Traits run from earliest to latest.",
        partial(draw_order.bubbles, traits, fit.timing[order], fit.timing_sd[order]),
        list_size(traits, max(4.6, pitch(len(traits)) * len(traits) * 1.15 + 1.3)),
    )
    if result.routes:
        yield from _route_plots(fit, traits, result.routes, highlighted)
    if result.predictions is not None and len(result.predictions):
        yield prediction_plot(fit.data, result.predictions, order)
    if result.measure_next is not None and len(result.measure_next):
        yield _measurement_plot(result.measure_next.head(15))
    if result.influences is not None:
        yield _influence_plot(traits, result.influences)
    if result.validation:
        yield _validation_plot(result.validation)
    if result.comparison:
        yield from _comparison_plots(traits, result.comparison)
    if result.robustness:
        yield _robustness_plot(result.robustness)
    if result.fixed_order:
        yield _fixed_order_plot(fit.data, result.fixed_order)
    yield _trace_plot(fit)


def _square(traits: list[str], table: pl.DataFrame, value: str | pl.Expr) -> NDArray[np.float64]:
    """A table whose first two columns are traits, as a matrix."""
    rows, columns = (table[:, side].replace_strict(traits, range(len(traits))) for side in (0, 1))
    square = np.full((len(traits), len(traits)), np.nan)
    square[rows, columns] = table.select(value).to_series().to_numpy()
    return square


def _timelines(
    traits: list[str], tables: dict[str, pl.DataFrame], ends: tuple[str, str], label: str
) -> tuple[Any, tuple[float, float]]:
    ranked = pl.col("trait").replace_strict(traits, range(len(traits)))
    series = {
        name: table.sort(ranked).select("mean_step", *ends).to_numpy().T
        for name, table in tables.items()
    }
    width, height = list_size(traits, 4.8)
    return partial(draw_order.timelines, traits, series, label), (
        width,
        height * max(1, len(series) / 3) ** 0.7 + 0.3,
    )


def _route_plots(
    fit: Fit, traits: list[str], found: Routes, highlighted: Sequence[int]
) -> Iterator[Plot]:
    routes = {
        f"Route {table['route'][0]} ({table['share'][0]:.0%} of paths)": table
        for table in found.routes.partition_by("route")
    }
    yield Plot(
        "routes",
        "The main routes",
        (
            "Sampled paths, split where they fall into separate clumps. "
            if found.routes["distinct"][0]
            else (
                "Sampled paths form no separate clumps, and are cut in two across their widest "
                "spread. "
            )
        )
        + "Points are mean steps, and lines hold the middle half of a route's paths.",
        *_timelines(traits, routes, ("lower_quartile", "upper_quartile"), "Step"),
    )
    species = {fit.data.species[row]: fit.data.cells[row] for row in highlighted}
    yield Plot(
        "pathways",
        "Paths across the landscape",
        f"Up to {_PATHS} sampled paths. A path rises when it takes a trait that is usually later, "
        "and falls when it catches up. Marks are states that agree with a species' known traits.",
        partial(draw_order.pathways, found.examples[:_PATHS], np.argsort(fit.mean_order), species),
        (6.5, 4.2),
    )
    size, none = grid_size(traits, traits, 1.3), np.zeros((len(traits),) * 2, bool)
    before = _square(traits, found.precedence, "probability")
    labels = ("This trait comes before…", "…this trait", "Probability")
    yield Plot(
        "precedence",
        "Which trait comes first",
        "The share of sampled paths in which the row's trait comes before the column's.",
        partial(
            draw_order.matrix,
            traits,
            before,
            none,
            labels,
            {"cmap": DIVERGING, "vmin": 0, "vmax": 1},
        ),
        size,
    )
    excess = _square(traits, found.contingency, pl.col("probability") - pl.col("unconditional"))
    linked = _square(traits, found.contingency, "linked") == 1
    labels = (
        "Given this trait first",
        "This trait comes next",
        "Probability, less the unconditional",
    )
    yield Plot(
        "contingency",
        "Traits that come together",
        "How the first trait changes each other's chance of coming second. Dots mark linked "
        "pairs: species do not show them apart, and paths keep them close.",
        partial(draw_order.matrix, traits, excess, linked, labels, _centred(excess, 0.25)),
        size,
    )


def _centred(values: NDArray[np.float64], least: float) -> dict[str, Any]:
    reach = max(least, np.nanmax(abs(values)))
    return {"cmap": DIVERGING, "vmin": -reach, "vmax": reach}


def _influence_plot(traits: list[str], influences: pl.DataFrame) -> Plot:
    means = _square(traits, influences, "mean")
    clear = _square(traits, influences, pl.col("lower") * pl.col("upper")) > 0
    labels = (
        "After this trait…",
        "…this one is likelier (red) or less likely (blue)",
        "Log factor",
    )
    return Plot(
        "influences",
        "Influences between traits",
        "Posterior mean influence of the row's trait on the column's, relative to the other "
        "traits. Dots mark those whose 95% interval excludes zero.",
        partial(draw_order.matrix, traits, means, clear, labels, _centred(means, 1)),
        grid_size(traits, traits, 1.3),
    )


def _some(rows: NDArray[np.int64]) -> tuple[NDArray[np.int64], str]:
    """The rows that fit a figure, and what its caption must add."""
    note = f" The first {MOST_SPECIES} of {len(rows):,} such species are shown."
    return rows[:MOST_SPECIES], note if len(rows) > MOST_SPECIES else ""


def _table_parts(
    data: Observations, rows: NDArray[np.int64], order: NDArray[np.int64]
) -> tuple[list[str], list[str], NDArray[np.int8]]:
    cells = flip(data.cells[np.ix_(rows, order)], data.losses)
    return [data.species[row] for row in rows], [data.traits[trait] for trait in order], cells


def prediction_plot(
    data: Observations, predictions: pl.DataFrame, order: NDArray[np.int64]
) -> Plot:
    unknown, calls = data.cells == UNKNOWN, np.zeros_like(data.cells)
    sign = pl.col("call").replace_strict({"present": 1, "absent": -1, "neutral": 0})
    calls[unknown] = predictions.select(sign * (1 + pl.col("strict").cast(pl.Int8))).to_series()
    rows, note = _some(np.flatnonzero(unknown.any(axis=1)))
    species, traits, cells = _table_parts(data, rows, order)
    return Plot(
        "predictions",
        "Predictions for unknown cells",
        "Species with unknown cells. Triangles mark probabilities above 0.75 or below 0.25; dark "
        f"ones stay so one SD away. Blank cells are neutral.{note}",
        partial(draw_cells.prediction_map, species, traits, cells, calls[np.ix_(rows, order)]),
        grid_size(species, traits, _LEGEND_INCHES),
    )


def table_plot(data: Observations) -> Plot:
    rows, note = _some(np.arange(len(data.species)))
    species, traits, cells = _table_parts(data, rows, np.arange(len(data.traits)))
    draw = partial(draw_cells.cell_map, species, traits, cells, np.zeros(cells.shape, bool))
    return Plot(
        "table",
        "The table",
        f"Blank cells are unknown.{note}",
        draw,
        grid_size(species, traits, _LEGEND_INCHES),
    )


def _fixed_order_plot(data: Observations, fixed: FixedOrder) -> Plot:
    order = np.array([data.traits.index(trait) for trait in fixed.order["trait"]])
    ordered = data.cells[:, order]
    gained, lacking = ordered == PRESENT, ordered == ABSENT
    crossed = gained & (lacking.cumsum(axis=1) > 0)
    contradicts = crossed.any(axis=1)
    rows, note = _some(np.lexsort((gained.sum(axis=1), ~contradicts)))
    species, traits, cells = _table_parts(data, rows, order)
    return Plot(
        "fixed_order",
        "Species against one fixed order",
        "Traits are in the " + ("best fixed" if fixed.is_best else "mean") + " order. A cross is "
        f"a change that came before one that is earlier in this order.{note}",
        partial(draw_cells.cell_map, species, traits, cells, crossed[rows]),
        grid_size(species, traits, _LEGEND_INCHES),
    )


def _measurement_plot(best: pl.DataFrame) -> Plot:
    labels = [
        f"{shorten(trait, 28)} in {shorten(species, 28)}"
        for species, trait in best.select("species", "trait").rows()
    ]
    gains = 100 * best["variance_removed"].to_numpy()
    return Plot(
        "measure_next",
        "What to measure next",
        "The unknown cells whose measurement is expected to sharpen the order most.",
        partial(draw_cells.ranking, labels, gains, "Expected fall in the mean steps' variance (%)"),
        (4.2 + 0.07 * max(map(len, labels)), 1 + 0.22 * len(labels)),
    )


def next_trait_plot(
    data: Observations, next_traits: pl.DataFrame, order: NDArray[np.int64]
) -> Plot:
    rows, note = _some(np.arange(len(data.species)))
    species, traits, _ = _table_parts(data, rows, order)
    chances = np.zeros((len(species), len(traits)))
    for name, trait, chance in next_traits.filter(pl.col("species").is_in(species)).rows():
        chances[species.index(name), traits.index(trait)] = chance
    draw = partial(draw_cells.shares, species, traits, chances, "Probability")
    return Plot(
        "next_traits",
        "The next trait",
        f"Each trait's probability of changing next.{note}",
        draw,
        grid_size(species, traits, 1.2),
    )


def _trace_plot(fit: Fit) -> Plot:
    length = fit.mean_step.shape[1]
    points = np.unique(np.linspace(0, length - 1, _TRACE_POINTS).astype(np.int64))
    series = {
        "Log-likelihood"
        + ("" if fit.has_marginal_likelihood else " of the sampled paths"): fit.log_likelihood[
            :, points
        ]
    }
    for trait in np.argsort(fit.diagnostics.ess_bulk, kind="stable")[:2]:
        rhat, size = fit.diagnostics.rhat[trait], fit.diagnostics.ess_bulk[trait]
        figures = f": R-hat {rhat:.3f}, ESS {size:,.0f}" if np.isfinite(size) else ""
        series[f"Mean step of {shorten(fit.data.traits[trait])}{figures}"] = fit.mean_step[
            :, points, trait
        ]
    return Plot(
        "traces",
        "The chains",
        "The log-likelihood and the two traits that mix most slowly. Chains that have converged "
        "overlap, with no trend.",
        partial(draw_checks.traces, points + 1, series),
        (6.5, 4.6),
    )


def _validation_plot(validation: Validation) -> Plot:
    summary = validation.summary
    models = summary["model"].to_list()
    tallies = (
        summary.select("right", "neutral", "false_positive", "false_negative")
        .to_numpy()
        .T.astype(np.int64)
    )
    curves = {
        model: validation.calibration.filter(model=model)
        .select("predicted", "observed")
        .to_numpy()
        .T
        for model in models
    }
    return Plot(
        "validation",
        "Predicting cells that were hidden",
        "Calls, log-loss and calibration of each model, beside each trait's frequency. A "
        "calibrated model follows the dashed line.",
        partial(
            draw_checks.scores,
            models,
            tallies,
            summary.select("log_loss", "log_loss_se").to_numpy().T,
            curves,
        ),
        (10.0, 3.6),
    )


def _comparison_plots(traits: list[str], comparison: Comparison) -> Iterator[Plot]:
    groups = {table["group"][0]: table for table in comparison.orders.partition_by("group")}
    yield Plot(
        "comparison",
        "The order in each group",
        "Each group fitted alone: mean steps with 95% intervals.",
        *_timelines(traits, groups, ("lower", "upper"), "Mean step"),
    )
    points = {
        table["group"][0]: table.select("pc1", "pc2").to_numpy()
        for table in comparison.components.partition_by("group")
    }
    yield Plot(
        "comparison_pca",
        "The groups' posteriors",
        "Principal components of posterior acquisition matrices. Clouds can separate by chance "
        "alone; the permutation test says whether the groups differ.",
        partial(draw_checks.clouds, points, comparison.explained),
        (6.0, 4.8),
    )


def _robustness_plot(robustness: Robustness) -> Plot:
    variants = {
        table["variant"][0]: table.select("main_step", "variant_step").to_numpy().T
        for table in robustness.steps.partition_by("variant")
    }
    return Plot(
        "robustness",
        "The order in variants of the table",
        "Each trait's mean step, counted among the traits that both fits share.",
        partial(draw_checks.agreement, variants),
        (5.2, 5.2),
    )
