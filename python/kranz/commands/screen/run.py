"""Run `kranz screen`."""

from dataclasses import replace
from pathlib import Path

from kranz.commands.screen.options import Options
from kranz.errors import InputError
from kranz.readers.data import Tree
from kranz.readers.groups import read_groups
from kranz.readers.labels import Labels, read_labels
from kranz.readers.sequences import RECORD_FORMATS, Listing, list_sequence_files
from kranz.readers.structures import read_structure
from kranz.readers.trees import read_tree
from kranz.report import prepare as prepare_report
from kranz.report import structure as structure_report
from kranz.report.folder import open_run
from kranz.report.model import Report
from kranz.report.screen.describe import describe, merge
from kranz.report.screen.overlap import describe_overlap
from kranz.runtime import Progress, Runtime
from kranz.screen.analysis import screen
from kranz.screen.model import load_models
from kranz.screen.overlap import find_overlap
from kranz.screen.result import ScreenResult
from kranz.screen.study import survey
from kranz.sequences.prepare import Prepared, prepare
from kranz.sequences.structure import GeneSites, map_sites


def run(options: Options, runtime: Runtime) -> Report:
    # Every small input is read first, so that a fault in one is found before the slow work.
    listing = list_sequence_files(options.paths)
    labels = None
    if options.labels is not None:
        labels = read_labels(
            options.labels, class_column=options.class_column, trait_class=options.trait_class
        )
    tree = read_tree(options.tree) if options.tree else None
    genes = [file.gene for file in listing.files]
    groups = None if options.complexes is None else read_groups(options.complexes, genes)
    structure = read_structure(options.structure) if options.structure else None
    other = open_run(options.overlap, command="screen").path if options.overlap else None
    other_models = load_models(other) if other else None

    prepared = _prepare(listing, labels, tree, options, runtime)
    study = survey(
        prepared.alignments if prepared else listing.files,
        runtime,
        labels=labels,
        tree=tree or (prepared.tree if prepared else None),
        reference=options.reference,
        trait_class=options.trait_class,
    )
    result = screen(study, options, runtime, groups)

    parts = [prepare_report.describe(prepared)] if prepared else []
    if structure and not result.interrupted:
        runtime.report(Progress("Placing sites on the structure"))
        parts.append(
            structure_report.describe(map_sites(structure, _key_sites(result), runtime.stop))
        )
    if other and other_models and not result.interrupted:
        overlap = find_overlap(result.models, other_models, runtime.stop)
        parts.append(describe_overlap(overlap, other.resolve().name))
    given = {value.resolve() for value in vars(options).values() if isinstance(value, Path)}
    strays = tuple(path for path in listing.strays if path.resolve() not in given)
    return merge(describe(result, replace(listing, strays=strays).notes), parts)


def _prepare(
    listing: Listing, labels: Labels | None, tree: Tree | None, options: Options, runtime: Runtime
) -> Prepared | None:
    """Turn annotated records, if there are any, into alignments and a tree."""
    records = [file.path for file in listing.files if file.format in RECORD_FORMATS]
    if not records:
        return None
    if labels is None:
        raise InputError(
            f"{records[0]} holds annotated records, which do not say what class each species is "
            "in. Give a table of species and classes with --labels."
        )
    settings = replace(options, tree_program="none") if tree else options
    return prepare(listing.files, settings, runtime, labels.has_trait)


def _key_sites(result: ScreenResult) -> list[GeneSites]:
    names = result.sites.group_by("gene").agg("substitution").rows_by_key("gene", unique=True)
    return [
        GeneSites(
            model.gene,
            model.consensus,
            [site.column for site in model.sites],
            names[model.gene][0][: len(model.sites)],
        )
        for model in result.models.genes
        if model.sites
    ]
