"""`kranz screen`."""

from kranz.commands.screen.options import Options
from kranz.readers.groups import read_groups
from kranz.readers.labels import read_labels
from kranz.readers.sequences import list_sequence_files
from kranz.readers.trees import read_tree
from kranz.report.model import Report
from kranz.report.screen.describe import describe
from kranz.runtime import Runtime
from kranz.screen.analysis import screen
from kranz.screen.study import survey


def run(options: Options, runtime: Runtime) -> Report:
    listing = list_sequence_files(options.paths)
    labels = None
    if options.labels is not None:
        labels = read_labels(
            options.labels, class_column=options.class_column, trait_class=options.trait_class
        )
    tree = read_tree(options.tree) if options.tree else None
    genes = [file.gene for file in listing.files]
    groups = None if options.complexes is None else read_groups(options.complexes, genes)
    study = survey(
        listing.files,
        runtime,
        labels=labels,
        tree=tree,
        reference=options.reference,
        trait_class=options.trait_class,
    )
    return describe(screen(study, options, runtime, groups))
