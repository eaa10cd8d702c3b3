"""A landscape, a forecast or a simulated table as a `Report`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from kranz.landscape.analysis import Landscape
from kranz.landscape.newcomers import Forecast
from kranz.landscape.simulate import Simulation
from kranz.readers.data import UNKNOWN, TraitTable
from kranz.readers.names import list_names
from kranz.readers.trees import format_newick
from kranz.report.landscape import plots, posterior_file, sentences
from kranz.report.landscape.tables import PREDICTIONS, tables_of
from kranz.report.model import Attachment, Report, Status, Table


def describe_landscape(
    result: Landscape, notes: Sequence[str] = (), highlighted: Sequence[int] = ()
) -> Report:
    """`notes` say how the input was read; `highlighted` rows are marked on the pathways."""
    fit, data = result.fit, result.fit.data
    converged = all(part.ending == "converged" for part in result.fits)
    status: Status = "interrupted" if result.interrupted else "done" if converged else "unconverged"
    rhat, bulk, tail = (value if np.isfinite(value) else None for value in fit.diagnostics.worst)
    facts = {
        "species": len(data.species),
        "traits": list(data.traits),
        "data": data.kind,
        "model": fit.plan.model,
        "sampler": fit.plan.sampler,
    }
    facts |= {
        "converged": converged,
        "rhat": rhat,
        "ess_bulk": bulk,
        "ess_tail": tail,
        "draws": fit.mean_step.shape[1],
        "sampling_seconds": round(fit.seconds, 3),
    }
    if result.comparison:
        facts["comparison_p_value"] = result.comparison.p_value
    return Report(
        title=(
            f"The order of {len(data.traits)} traits, from {len(data.species):,} "
            f"{'pairs' if data.kind == 'pairs' else 'species'}"
        ),
        findings=tuple(sentences.findings(result)),
        cautions=(*sentences.cautions(result), *_joined(notes)),
        status=status,
        stamp="" if converged else "NOT CONVERGED: do not rely on these results",
        methods=sentences.methods(result),
        citations=(sentences.WILLIAMS,),
        tables=tuple(tables_of(result)),
        plots=tuple(plots.plots_of(result, highlighted or _telling_species(result))),
        attachments=(
            Attachment(posterior_file.NAME, partial(posterior_file.write_posterior, fit)),
        ),
        facts=facts,
        result=result,
    )


def _joined(notes: Sequence[str]) -> list[str]:
    return [" ".join(["On reading the input:", *notes])] if notes else []


def _cell_table(table: TraitTable) -> pl.DataFrame:
    """A table that `kranz landscape` reads."""
    cells = pl.DataFrame(table.cells, schema=list(table.traits), orient="row")
    names = pl.DataFrame({"species": table.species, **table.annotations})
    return names.hstack(cells.select(pl.all().replace(UNKNOWN, None)))


def describe_substitutions(
    result: Landscape, table: TraitTable, sites: pl.DataFrame, doubtful: Sequence[str]
) -> Report:
    """`doubtful` genes were not discoveries of the screen."""
    report = describe_landscape(result, table.notes)
    cautions = ["Substitutions are taken never to revert, and the tree and its root as right."]
    if doubtful:
        cautions.append(
            f"The screen did not find {list_names(doubtful)} to go with the trait, so these sites "
            "may be chance."
        )
    columns = (
        "trait",
        "gene",
        "column",
        "reference_position",
        "ancestral",
        "derived",
        "trait_lineages",
        "control_lineages",
    )
    tables = (
        Table(
            "substitutions",
            "The substitutions",
            "The screen's sites that were ordered.",
            sites.select(columns),
        ),
        Table(
            "traits",
            "Species by substitution",
            "1 is the derived residue, 0 another and blank unknown.",
            _cell_table(table),
        ),
    )
    return replace(
        report,
        title=f"The order of {len(sites)} substitutions, from {len(table.species):,} species",
        cautions=(*report.cautions, *cautions),
        methods="Each trait is the derived residue at one of a screen's top sites. "
        + report.methods,
        tables=(*report.tables, *tables),
    )


def _telling_species(result: Landscape) -> list[int]:
    """The two best-known species among those that the paths shown are likeliest to meet."""
    cells = result.fit.data.cells
    if result.routes is None:
        return []
    steps = np.argsort(result.routes.examples[:50], axis=1)[:, None, :]
    rows = np.argsort(-(cells != UNKNOWN).sum(axis=1), kind="stable")[:500]
    latest = np.where(cells[rows] == 1, steps, -1).max(axis=2)
    earliest = np.where(cells[rows] == 0, steps, cells.shape[1]).min(axis=2)
    met = (latest < earliest).sum(axis=0) * (
        (cells[rows] == 1).any(axis=1) & (cells[rows] == 0).any(axis=1)
    )
    ranked = rows[np.argsort(-np.minimum(met, 5), kind="stable")]
    return list({cells[row].tobytes(): int(row) for row in ranked}.values())[:2]


def describe_forecast(
    result: Forecast, order: Sequence[int], notes: Sequence[str], converged: bool
) -> Report:
    data, calls, ranks = result.data, result.predictions["call"], np.array(order)
    findings = [
        f"Of {len(calls):,} unknown cells, {(calls == 'present').sum():,} are predicted present "
        f"and {(calls == 'absent').sum():,} absent."
    ]
    for row in result.stages.head(5).iter_rows(named=True):
        following = (
            f"its likeliest next trait is {row['next_trait']} ({row['next_probability']:.0%})"
            if row["next_trait"]
            else "no trait is left"
        )
        findings.append(
            f"{row['species']} is at step {row['stage']:.1f} ± {row['stage_sd']:.1f} of "
            f"{len(data.traits)}; {following}."
        )
    cautions = (
        []
        if converged
        else ["The run's chains had not converged, so do not rely on these predictions."]
    )
    if result.unmeasured:
        cautions.append(
            f"The table has no column for {list_names(result.unmeasured)}, taken as unknown."
        )
    return Report(
        title=f"Predictions for {len(data.species):,} species",
        findings=tuple(findings),
        cautions=(*cautions, *_joined(notes)),
        stamp="" if converged else "FROM A RUN THAT HAD NOT CONVERGED",
        methods=(
            "Each species' unknown traits, stage and next trait were averaged over a saved "
            "posterior of networks (Williams et al. 2013), given its known traits, with no refit."
        ),
        citations=(sentences.WILLIAMS,),
        tables=(
            Table(
                "stages",
                "Stage and next trait",
                "The expected number of steps taken, and the trait likeliest to change next.",
                result.stages,
            ),
            Table("predictions", *PREDICTIONS, result.predictions),
            Table(
                "next_traits",
                "The next trait",
                "Each trait's probability of changing next. The remainder is the chance that "
                "none is left.",
                result.next_traits,
            ),
        ),
        plots=(
            *([plots.prediction_plot(data, result.predictions, ranks)] if len(calls) else []),
            plots.next_trait_plot(data, result.next_traits, ranks),
        ),
        result=result,
    )


def describe_table_simulation(simulation: Simulation) -> Report:
    data, tree = simulation.data, simulation.data.tree
    table = TraitTable(
        data.species, data.traits, data.cells, annotations={"group": simulation.groups}
    )
    tables = [
        Table(
            "traits",
            "Simulated traits",
            "1 is present, 0 absent and blank unknown.",
            _cell_table(table),
        ),
        Table("truth", "The true order", "Each trait's mean step in each group.", simulation.truth),
    ]
    if simulation.weights is not None:
        tables.append(
            Table(
                "weights",
                "The true networks",
                "Log-weights; a trait's weight on itself is its own.",
                simulation.weights,
            )
        )
    attachments = (
        [Attachment("tree.nwk", partial(Path.write_text, data=format_newick(tree)))] if tree else []
    )
    return Report(
        title=f"A simulated table of {len(data.species):,} species and {len(data.traits)} traits",
        findings=(
            f"These data are simulated, {simulation.description}, with "
            f"{np.mean(data.cells == UNKNOWN):.0%} of cells hidden.",
            "Give traits.csv"
            + (" and tree.nwk" if tree else "")
            + " to kranz landscape, and compare its order with truth.csv.",
        ),
        tables=tuple(tables),
        plots=(plots.table_plot(data),),
        attachments=tuple(attachments),
        result=simulation,
    )
