"""Prints docs/timings.md, or some of its tables."""

import argparse

from benchmarks import (
    adapters,
    coding,
    fits,
    growth,
    htests,
    means,
    models,
    plots,
    regression_tests,
    resampling,
    tables,
    twins,
)
from benchmarks.timing import R

SECTIONS = {
    "fits": fits.run,
    "shapes": twins.run_shapes,
    "models": models.run,
    "twins": twins.run,
    "means": means.run,
    "tables": tables.run,
    "htests": htests.run,
    "regression_tests": regression_tests.run,
    "adapters": adapters.run,
    "coding": coding.run,
    "resampling": resampling.run,
    "plots": plots.run,
    "growth": growth.run,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("section", nargs="?", choices=SECTIONS, help="all of them by default")
parser.add_argument("only", nargs="?", default="", help="just the rows whose name has this text")
arguments = parser.parse_args()

if not arguments.section:
    print("# Timings\n")
    print("`python -m benchmarks` writes this page. [Performance](performance.md) has the method.")
with R() as r:
    for section in [arguments.section] if arguments.section else SECTIONS:
        SECTIONS[section](r, arguments.only)
