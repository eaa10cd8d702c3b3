"""The commands that compute. The command line, the app and the library are built from this."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from kranz.settings import SeededSettings

if TYPE_CHECKING:
    from kranz.report.model import Report
    from kranz.runtime import Runtime


@dataclass(frozen=True)
class Command:
    """`kranz.commands.NAME` holds `options.Options`, which is light to import, and `run.run`."""

    name: str
    summary: str

    @property
    def options(self) -> type[SeededSettings]:
        """The command's input files and its analysis's settings."""
        return import_module(f"kranz.commands.{self.name}.options").Options

    def run(self, options: SeededSettings, runtime: "Runtime") -> "Report":
        """Read the inputs, analyse them and describe the result. Nothing is written."""
        return import_module(f"kranz.commands.{self.name}.run").run(options, runtime)


COMMANDS = {
    command.name: command
    for command in (
        Command("landscape", "Infer the order in which traits were acquired"),
        Command("screen", "Find the genes and residues that go with a trait"),
        Command("score", "Turn measurements into present, absent or unknown"),
        Command("prepare", "Turn GenBank records or sequences into alignments and a tree"),
        Command("predict", "Predict unmeasured traits and the next trait of new species"),
        Command("classify", "Give the class of new sequences or plastomes"),
        Command("substitutions", "Infer the order in which a screen's top substitutions arise"),
        Command("simulate", "Make data with a known truth"),
    )
}
