"""Memory, import time, and how time grows with the rows."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial

import broomish as br
from benchmarks.timing import header, make_data, milliseconds, row, time_python

RIGHT = " + ".join(f"x{j + 1}" for j in range(10))
FIRST_FIT = "import broomish as br; br.tidy(br.lm('y ~ x', {'x': [1, 2, 3], 'y': [1, 3, 2]}))"
IMPORTS = "import pandas; from statsmodels.regression.linear_model import OLS"
WORK = {
    "lm + tidy": lambda d: br.tidy(br.lm(f"y ~ {RIGHT}", d)),
    "lm + augment": lambda d: br.augment(br.lm(f"y ~ {RIGHT}", d)),
    "rlm + tidy": lambda d: br.tidy(br.rlm(f"y ~ {RIGHT}", d)),
    "glm + tidy": lambda d: br.tidy(br.glm(f"hit ~ {RIGHT}", "binomial", d)),
}


def process_seconds(code, cache):
    """Of a new process, whose modules are compiled already, as they are once installed."""
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": cache}
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", code], check=True, env=environment)
    return time.perf_counter() - start


def run(r, only):
    header(
        "Growth",
        "Work, 10 predictors",
        "100,000 rows, ms",
        "1,000,000",
        "10,000,000",
        "Its first run",
    )
    frames = [make_data(rows, 10) for rows in (100_000, 1_000_000, 10_000_000)]
    for name, work in WORK.items():
        if only in name:
            # A first run also waits for the system to supply memory, which later ones reuse.
            turns = [[time_python(partial(work, d)) for _ in range(3)] for d in frames]
            best = (min(own, key=lambda turn: turn.seconds) for own in turns)
            row(name, *map(milliseconds, best), milliseconds(turns[-1][0]))

    header("Memory and import", "Measure", "Result")
    tracemalloc.start()
    WORK["lm + tidy"](frames[-1])
    ratio = tracemalloc.get_traced_memory()[1] / (11 * 8 * len(frames[-1]))
    tracemalloc.stop()
    row("Extra peak memory of lm + tidy, 10,000,000 x 10", f"{ratio:.2f}x the columns used")
    with tempfile.TemporaryDirectory() as cache:
        pairs = [[process_seconds(code, cache) for code in (FIRST_FIT, IMPORTS)] for _ in range(9)]
    ours, theirs = map(statistics.median, zip(*pairs))
    result = f"{ours:.2f} s, or {ours / theirs:.2f} times importing pandas and statsmodels' OLS"
    row("A new process: import, fit and tidy", result)
