"""`kranz simulate`: data with a known truth."""

from kranz.commands.simulate.options import Options
from kranz.landscape.simulate import simulate_table
from kranz.report.landscape.describe import describe_table_simulation
from kranz.report.model import Report
from kranz.runtime import Runtime


def run(options: Options, runtime: Runtime) -> Report:
    simulation = simulate_table(options.kind, options.species, options, options.seed, runtime)
    return describe_table_simulation(simulation)
