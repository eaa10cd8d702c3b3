"""What `kranz score` found, as a report."""

import re
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kranz.readers.data import ABSENT, PRESENT, UNKNOWN
from kranz.readers.names import list_names
from kranz.report.model import Plot, Report, Table
from kranz.report.score_figures import (
    MOST_NAMES,
    TraitView,
    draw_components,
    draw_scores,
    draw_trait,
    row_inches,
)
from kranz.report.wording import counted
from kranz.score.scoring import METHODS, SIGNIFICANCE, Ordination, Scored, ScoredTrait

_MOST_TRAIT_FIGURES = 32
_TITLES = {
    "em": "a two-component mixture (EM)",
    "linkage": "complete-linkage clustering",
    "control": "the nearest control",
}


def describe(scored: Scored) -> Report:
    methods = [scored.method, *(method for method in METHODS if method != scored.method)]
    drawn = [t for t in scored.traits if t.fixed != "qualitative" and np.isfinite(t.values).any()]
    plots = [_trait_plot(scored, trait) for trait in drawn[:_MOST_TRAIT_FIGURES]]
    tables = [_trait_table(scored, method) for method in methods]
    tables[1:1] = _summary_table(scored), _cell_table(scored)
    if scored.ordination:
        plots.insert(0, _component_plot(scored, scored.ordination))
        tables += _component_tables(scored, scored.ordination)
    return Report(
        title="Traits scored from measurements",
        findings=_findings(scored),
        cautions=(*_cautions(scored), *scored.data.notes),
        methods=_methods(scored),
        citations=(
            "Williams et al. 2013, eLife 2:e00961",
            "Engelman and Hartigan 1969, Journal of the American Statistical Association 64:1647",
            "Roweis 1998, Advances in Neural Information Processing Systems 10:626",
            "Pedregosa et al. 2011, Journal of Machine Learning Research 12:2825 (scikit-learn)",
        ),
        tables=tuple(tables),
        plots=(_score_plot(scored), *plots),
        facts={"disagreements": int(_disputed(scored)[scored.data.roles == UNKNOWN].sum())},
        result=scored,
    )


def _disputed(scored: Scored) -> NDArray[np.bool_]:
    """The cells that EM and linkage both score, and score differently."""
    by_em, by_linkage = scored.cells("em"), scored.cells("linkage")
    return (by_em != by_linkage) & (by_em != UNKNOWN) & (by_linkage != UNKNOWN)


def _findings(scored: Scored) -> tuple[str, ...]:
    data, own = scored.data, scored.data.roles == UNKNOWN
    cells, (without, with_traits) = scored.cells()[own], data.marks
    present, absent, unknown = ((cells == state).sum() for state in (PRESENT, ABSENT, UNKNOWN))
    findings = [
        f"Scored {counted(len(scored.traits), 'trait')} of {len(cells):,} species by "
        f"{_TITLES[scored.method]}: {present:,} present, {absent:,} absent, {unknown:,} unknown. "
        f"The {(data.roles == ABSENT).sum():,} {without} and {(data.roles == PRESENT).sum():,} "
        f"{with_traits} controls set the directions and are not in traits.csv."
    ]
    if falling := [t.name for t in scored.traits if t.by(scored.method).rising is False]:
        findings.append(f"Low values count as present for {list_names(falling)}.")
    both = (scored.cells("em") != UNKNOWN) & (scored.cells("linkage") != UNKNOWN)
    if compared := both[own][:, [not trait.fixed for trait in scored.traits]].sum():
        places = [
            f"{scored.traits[trait].name} of {data.species[row]}"
            for row, trait in np.argwhere(_disputed(scored) & own[:, None])
        ]
        other = "em" if scored.method == "linkage" else "linkage"
        findings.append(
            f"EM and linkage disagree on {len(places):,} of {compared:,} cells: "
            f"{list_names(places, 3)}. To see if that matters, also infer the order from "
            f"traits_{other}.csv."
            if places
            else f"EM and linkage agree on all {compared:,} cells that both score."
        )
    if found := scored.ordination:
        first, roles = found.components.scores[:, 0], data.roles[found.species]
        if {ABSENT, PRESENT, UNKNOWN} <= set(roles.tolist()):
            low, high = sorted(first[roles == role].mean() for role in (ABSENT, PRESENT))
            between = ((first > low) & (first < high))[roles == UNKNOWN]
            findings.append(
                f"On the first principal component ({found.components.explained[0]:.0%} of the "
                f"variance), {between.sum():,} of {len(between):,} species lie between the means "
                f"of the {without} and {with_traits} controls."
            )
    return tuple(findings)


def _cautions(scored: Scored) -> list[str]:
    roles = scored.data.roles
    groups: dict[str, list[str]] = {}
    for trait in scored.traits:
        split, remarks = trait.by(scored.method), []
        if split.reason:
            extent = "Partly" if (split.scores != UNKNOWN).any() else "Left"
            remarks.append(f"{extent} unknown ({split.reason})")
        if trait.incomparable:
            remarks.append("Scored by each study's own controls, as the studies' scales differ")
        clustered = not trait.fixed and scored.method != "control" and not split.reason
        others = np.array([other.scores for other in trait.splits.values()])
        contested = ((others != split.scores) & (others != UNKNOWN)).any()
        if clustered and contested and (trait.p_value or 0) > SIGNIFICANCE:
            remarks.append("The values form no clear groups, so scores near the threshold are weak")
        if ((roles != UNKNOWN) & (split.scores == 1 - roles)).any():
            remarks.append("Some control is scored against its kind")
        for remark in remarks:
            groups.setdefault(remark, []).append(trait.name)
    return [f"{remark}: {list_names(names)}." for remark, names in groups.items()]


def _methods(scored: Scored) -> str:
    without, with_traits = scored.data.marks
    if scored.method == "control":
        text = "Each value was scored by the nearer mean of its study's two kinds of control."
    else:
        text = (
            "Each quantitative trait's species means, controls included, were split in two by "
            f"{_TITLES[scored.method]}{' with unequal variances' * (scored.method == 'em')}. The "
            f"side with the {with_traits} controls was scored present. A trait was left unknown if "
            f"it had under six values, if the split did not part the {without} and {with_traits} "
            "controls, or if neither a test for two groups nor a t-test between the controls "
            f"reached P <= {SIGNIFICANCE}."
        )
    special = {
        "Scored by the nearest control within each study": lambda t: t.fixed == "control",
        "Scored on a logarithmic scale": lambda t: t.logarithmic,
        "Taken as given": lambda t: t.fixed == "qualitative",
    }
    for words, applies in special.items():
        if names := [trait.name for trait in scored.traits if applies(trait)]:
            text += f" {words}: {list_names(names, 20)}."
    if scored.ordination:
        text += (
            " Principal components are of the standardised traits, with missing values filled by "
            "EM under probabilistic PCA."
        )
    return text


def _as_series(name: str, states: NDArray[np.int8]) -> pl.Series:
    return pl.Series(name, states).replace(UNKNOWN, None)


def _trait_table(scored: Scored, method: str) -> Table:
    data = scored.data
    columns = [pl.Series(name, cells) for name, cells in data.annotations.items()]
    columns += [_as_series(trait.name, trait.by(method).scores) for trait in scored.traits]
    heading = "name" if "species" in [column.name for column in columns] else "species"
    return Table(
        "traits" if method == scored.method else f"traits_{method}",
        f"Traits, scored by {_TITLES[method]}",
        "1 is present, 0 absent, and blank unknown. kranz landscape reads this file.",
        pl.DataFrame([pl.Series(heading, data.species), *columns]).filter(data.roles == UNKNOWN),
    )


def _in_units(trait: ScoredTrait, value: float | None) -> float | None:
    return 10**value if trait.logarithmic and value is not None else value


def _summary_table(scored: Scored) -> Table:
    own, rows = scored.data.roles == UNKNOWN, []
    for trait, disputed in zip(scored.traits, _disputed(scored).T, strict=True):
        split = trait.by(scored.method)
        rows.append(
            {
                "trait": trait.name,
                "method": trait.fixed or scored.method,
                "present_when": {True: "high", False: "low", None: None}[split.rising],
                "threshold": None if split.rising is None else _in_units(trait, split.threshold),
                "present": int((split.scores[own] == PRESENT).sum()),
                "absent": int((split.scores[own] == ABSENT).sum()),
                "unknown": int((split.scores[own] == UNKNOWN).sum()),
                "disagreements": int(disputed[own].sum()),
                "two_groups_p": trait.p_value,
                "reason": split.reason or None,
            }
        )
    kinds = dict.fromkeys(("present_when", "reason"), pl.String())
    frame = pl.DataFrame(rows, schema_overrides=kinds, infer_schema_length=None)
    return Table(
        "scoring",
        "How each trait was scored",
        "Counts leave the controls out. A small two_groups_p says that the values form two groups.",
        frame.cast({"threshold": pl.Float64, "two_groups_p": pl.Float64}),
    )


def _role_names(scored: Scored) -> list[str]:
    names = [*(f"{mark} control" for mark in scored.data.marks), "intermediate"]
    return [names[role] for role in scored.data.roles]


def _cell_table(scored: Scored) -> Table:
    parts = []
    for trait, disputed in zip(scored.traits, _disputed(scored).T, strict=True):
        chance = np.full(len(trait.values), np.nan)
        if trait.mixture and (rising := trait.splits["em"].rising) is not None:
            known = np.isfinite(trait.values)
            chance[known] = np.abs(
                trait.mixture.chance_of_upper(trait.values[known]) - (not rising)
            )
        columns = {
            "species": scored.data.species,
            "role": _role_names(scored),
            "trait": trait.name,
            "value": 10**trait.values if trait.logarithmic else trait.values,
            "score": _as_series("", trait.by(scored.method).scores),
            **{method: _as_series("", trait.by(method).scores) for method in METHODS},
            "em_probability": chance.round(4),
            "disagree": disputed,
        }
        parts.append(pl.DataFrame(columns).filter(np.isfinite(trait.values)))
    return Table(
        "scores",
        "Every value and its score by each method",
        "Controls are included. em_probability is the mixture's chance that the trait is present.",
        pl.concat(parts).fill_nan(None),
    )


def _component_tables(scored: Scored, found: Ordination) -> list[Table]:
    roles, (first, second) = _role_names(scored), found.components.scores.T
    species = {
        "species": [scored.data.species[at] for at in found.species],
        "role": [roles[at] for at in found.species],
        "pc1": first,
        "pc2": second,
        "traits_measured": found.measured,
    }
    first, second = found.components.loadings.T
    loadings = pl.DataFrame({"trait": found.traits, "pc1": first, "pc2": second})
    return [
        Table("pca", "Principal components", "Each species' place.", pl.DataFrame(species)),
        Table("pca_loadings", "Loadings", "Each standardised trait's weight.", loadings),
    ]


def _score_plot(scored: Scored) -> Plot:
    rows, cells = np.flatnonzero(scored.data.roles == UNKNOWN), scored.cells()
    rows = rows[np.argsort((cells == PRESENT).sum(1)[rows] - (cells == ABSENT).sum(1)[rows] / 1000)]
    names = [scored.data.species[row] for row in rows]
    traits = [trait.name for trait in scored.traits]
    height, width = (0.22 * n if n <= MOST_NAMES else 8 for n in (len(names), len(traits)))
    return Plot(
        "scores",
        "The scores",
        "Species are in order of the number of traits that they have.",
        partial(draw_scores, names, traits, cells[rows], _disputed(scored)[rows]),
        (4.2 + 1.3 * width, 1.9 + height),
    )


def _trait_plot(scored: Scored, trait: ScoredTrait) -> Plot:
    data, number = scored.data, [other.name for other in scored.traits].index(trait.name)
    rows = np.argsort(trait.values, kind="stable")[: np.isfinite(trait.values).sum()]
    lines = {"em": "EM", "linkage": "linkage", "control": "controls' midpoint"}
    marks = [*(f" ({mark})" for mark in data.marks), ""]
    view = TraitView(
        f"log10 {trait.name}" if trait.logarithmic else trait.name,
        [data.species[row] + marks[data.roles[row]] for row in rows],
        trait.values[rows],
        trait.by(scored.method).scores[rows],
        data.roles[rows] != UNKNOWN,
        _disputed(scored)[rows, number],
        {
            lines[method]: split.threshold
            for method, split in trait.splits.items()
            if split.threshold is not None and split.rising is not None
        },
        trait.mixture,
        trait.dendrogram,
    )
    caption = "Each species' value and score, and each method's threshold."
    if trait.dendrogram:
        caption += " The mixture's components are above, and the dendrogram is at the right."
    if reason := trait.by(scored.method).reason:
        caption += f" Unknown because of this: {reason}."
    slug = re.sub(r"\W+", "_", trait.name)[:40].strip("_")
    size = (7.5, 1.7 + row_inches(len(rows)))
    return Plot(f"trait_{number + 1}_{slug}", trait.name, caption, partial(draw_trait, view), size)


def _component_plot(scored: Scored, found: Ordination) -> Plot:
    roles, sparse = scored.data.roles[found.species], 2 * found.measured < len(found.traits)
    marks, traits = scored.data.marks, list(found.traits)
    return Plot(
        "pca",
        "Principal components of the measurements",
        "Open marks are species with values for under half of the traits.",
        partial(draw_components, found.components, roles, sparse, marks, traits),
        (8.5, 4.2),
    )
