"""Times Python and R code on the same data, by the same rule, with loading left out."""

import json
import math
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd


class Timing(NamedTuple):
    seconds: float
    estimates: object


def make_data(rows, columns, levels=0, text=False, missing=False, group_size=0):
    """Predictors x1, x2, ...; a response y with heavy tails; a 0/1 `hit`; a positive `amount`."""
    rng = np.random.default_rng([rows, columns])
    d = pd.DataFrame({f"x{j + 1}": rng.normal(size=rows) for j in range(columns)})
    signal = d.iloc[:, : math.ceil(columns / 2)].sum(axis=1) / math.sqrt(columns)
    d["y"] = signal + rng.standard_t(5, rows)
    d["hit"] = (signal + rng.logistic(size=rows) > 0).astype(float)
    d["amount"] = np.exp(d["y"] / 4)
    if levels:
        codes = pd.Series(rng.permutation(rows) % levels)
        d["g"] = "level" + codes.astype(str) if text else codes.astype("category")
    if group_size:
        d["group"] = np.arange(rows) // group_size
    if missing:
        d.loc[rng.uniform(size=rows) < 0.05, "x1"] = np.nan
    return d


def time_python(work):
    """The median of several batches, after one run to warm up."""

    def batch(size):
        start = time.perf_counter()
        for _ in range(size):
            value = work()
        return Timing((time.perf_counter() - start) / size, value)

    once = batch(1)
    if once.seconds < 1:
        once = batch(1)
    runs = [batch(math.ceil(0.05 / once.seconds)) for _ in range(1 if once.seconds > 0.5 else 5)]
    return Timing(statistics.median(run.seconds for run in runs), once.estimates)


class R:
    """A running R, which holds the current data as `d`."""

    def __enter__(self):
        command = ["Rscript", str(Path(__file__).with_name("timer.R"))]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        return self

    def __exit__(self, *error):
        self.process.communicate()

    def ask(self, **request):
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def load(self, d):
        kinds = {"factors": [], "texts": []}
        if "g" in d:
            kinds["factors" if d["g"].dtype == "category" else "texts"].append("g")
            d = d.assign(g=d["g"].astype(str).str.removeprefix("level").astype(float))
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "data")
            d.to_numpy(float).T.tofile(path)
            self.ask(path=str(path), rows=len(d), names=list(d), **kinds)

    def time(self, code, setup="NULL"):
        answer = self.ask(code=code, setup=setup)
        return Timing(answer["seconds"], answer["estimates"])


def milliseconds(timing):
    value = 1000 * timing.seconds
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def times_slower(theirs, ours):
    ratio = theirs.seconds / ours.seconds
    return f"(**{ratio:,.0f}x**)" if ratio >= 10 else f"(**{ratio:.2g}x**)"


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def header(title, *headings):
    print(f"\n## {title}\n")
    row(*headings)
    row(*["---"] * len(headings))
