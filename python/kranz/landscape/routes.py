"""What sampled paths show: distinct routes, precedence, and traits that come together."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kranz.landscape.ensemble import Dynamics
from kranz.landscape.fitting import Fit
from kranz.landscape.order import dip, named, trait_pairs

Floats = NDArray[np.float64]

_MOST_ROUTES = 6
_LEAST_SHARE = 0.1


def steps_of(routes: NDArray[np.uint8]) -> NDArray[np.float32]:
    """For each sampled path, the step of each trait."""
    return (np.argsort(routes.reshape(-1, routes.shape[-1]), axis=1) + 1).astype(np.float32)


def precedence(steps: NDArray[np.float32]) -> Floats:
    """The probability that each trait comes before each other."""
    by_trait = np.ascontiguousarray(steps.T, np.uint8)
    return np.array([np.count_nonzero(own < by_trait, axis=1) for own in by_trait]) / len(steps)


def _bisect(steps: NDArray[np.float32]) -> NDArray[np.bool_] | None:
    """Split paths where they thin out between two clumps, if they do.

    Two-means, started from each main axis of variation, proposes directions to look along.
    """
    centred = steps - steps.mean(axis=0)
    for direction in np.linalg.eigh(centred.T @ centred)[1].T[:-4:-1]:
        along = centred @ direction
        for _ in range(8):
            if along.min() == along.max():
                return None
            side = along > (along[along > 0].mean() + along[along <= 0].mean()) / 2
            direction = centred[side].mean(axis=0) - centred[~side].mean(axis=0)
            along = centred @ (direction / np.linalg.norm(direction))
        # Steps are whole numbers. Blurring by one keeps their gaps from looking like dips.
        blurred = along + np.random.default_rng(0).normal(0, 0.7, len(along))
        counts, edges = np.histogram(blurred, bins=32)
        if (bottom := dip(counts.astype(float))) is not None:
            return along > edges[bottom : bottom + 2].mean()
    return None


def cluster(steps: NDArray[np.float32]) -> NDArray[np.int64]:
    """Each path's route, numbered from 0 by falling share."""
    waiting, found = [np.arange(len(steps))], []
    while waiting:
        paths = waiting.pop(0)
        side = _bisect(steps[paths]) if len(found) + len(waiting) + 1 < _MOST_ROUTES else None
        if side is None or min(side.sum(), (~side).sum()) < _LEAST_SHARE * len(steps):
            found.append(paths)
        else:
            waiting += [paths[side], paths[~side]]
    labels = np.empty(len(steps), np.int64)
    for route, paths in enumerate(sorted(found, key=len, reverse=True)):
        labels[paths] = route
    return labels


@dataclass(frozen=True)
class Routes:
    routes: pl.DataFrame
    precedence: pl.DataFrame
    contingency: pl.DataFrame
    examples: NDArray[np.uint8]
    """Paths from different networks."""


def find_routes(fit: Fit, dynamics: Dynamics) -> Routes:
    steps = steps_of(dynamics.routes)
    earlier, later = trait_pairs(fit)
    names = {"earlier": named(fit.data.traits, earlier), "later": named(fit.data.traits, later)}
    before = pl.DataFrame(names | {"probability": precedence(steps)[earlier, later]})
    examples = dynamics.routes[
        np.random.default_rng(fit.plan.seed).permutation(len(dynamics.routes)), 0
    ]
    return Routes(
        _route_table(fit, steps, len(dynamics.routes)),
        before,
        _contingency_table(fit, dynamics),
        examples,
    )


def _route_table(fit: Fit, steps: NDArray[np.float32], networks: int) -> pl.DataFrame:
    labels, tables = cluster(steps), []
    for route in range(labels.max() + 1):
        own, shares = steps[labels == route], (labels == route).reshape(networks, -1).mean(axis=1)
        share, each = shares.mean(), len(steps) // networks
        variance = (shares.var() - share * (1 - share) / each) / (1 - 1 / each)
        means = own.mean(axis=0, dtype=float)
        order = np.argsort(means, kind="stable")
        early, late = np.quantile(own[:, order], [0.25, 0.75], axis=0)
        columns = {"route": route + 1, "share": share, "share_sd": max(variance, 0) ** 0.5}
        columns |= {"step": np.arange(1, len(order) + 1), "trait": named(fit.data.traits, order)}
        tables.append(
            pl.DataFrame(
                columns
                | {"mean_step": means[order], "lower_quartile": early, "upper_quartile": late}
            )
        )
    return pl.concat(tables)


def _contingency_table(fit: Fit, dynamics: Dynamics) -> pl.DataFrame:
    """The paper's test looks at the second step alone, so it cannot see late traits that come
    together. `adjacent` asks the same question at every step, and decides `linked`."""
    count = len(fit.data.traits)
    routes = dynamics.routes.reshape(-1, count).astype(np.int64)
    follows = np.bincount((routes[:, :-1] * count + routes[:, 1:]).ravel(), minlength=count**2)
    adjacent = follows.reshape(count, count) / len(routes)
    # Two traits in a random order follow each other with chance 1 / count.
    linked = np.minimum(adjacent, adjacent.T) >= np.clip(2.5 / count, 0.15, 0.4)
    first, second = trait_pairs(fit)
    return pl.DataFrame(
        {
            "first": named(fit.data.traits, first),
            "next": named(fit.data.traits, second),
            "probability": dynamics.second.mean(axis=0, dtype=float)[first, second],
            "sd": dynamics.second.std(axis=0)[first, second],
            "unconditional": fit.acquisition[second, 1],
            "adjacent": adjacent[first, second],
            "linked": linked[first, second] & (count > 3),
        }
    )
