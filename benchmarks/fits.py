"""The main jobs beside every peer. Each contender returns the estimate of x1, which must agree."""

from typing import NamedTuple

import numpy as np
import polars as pl
import polars_ols  # noqa: F401 (adds .least_squares to polars)
import pyfixest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import broomish as br
from benchmarks.timing import header, make_data, milliseconds, row, time_python, times_slower


class Job(NamedTuple):
    name: str
    data: object
    contenders: dict  # a function for Python, or a string of R; broomish first
    tolerance: float = 1e-7


def slope(table):
    return table["estimate"].iloc[1]


def all_three(model):
    br.glance(model), br.augment(model)
    return slope(br.tidy(model))


def statsmodels_table(results):
    return results.params["x1"] + 0 * (results.bse + results.pvalues).iloc[0]


def statsmodels_all_three(results):
    influence = results.get_influence()
    # It has no leave-one-out sigma without n refits, so it is spared that column.
    _ = results.rsquared_adj, results.f_pvalue, results.aic, influence.cooks_distance
    return statsmodels_table(results)


def polars_fit(terms, mode="statistics"):
    columns = [pl.col(term) for term in terms if term != "g"]
    if "g" in terms:
        columns += [(pl.col("g") == level).cast(float).alias(f"g{level}") for level in range(1, 20)]
    return pl.col("y").least_squares.ols(*columns, add_intercept=True, mode=mode).alias("fit")


def linear_jobs(rows, columns, levels=0):
    d = make_data(rows, columns, levels)
    terms = [f"x{j + 1}" for j in range(columns)] + ["g"] * bool(levels)
    f = "y ~ " + " + ".join(terms)
    frame = pl.from_pandas(d.astype({"g": int}) if levels else d)
    size = f"{rows:,} x {f'({columns} + a {levels}-level factor)' if levels else columns}"
    contenders = {
        "broomish": lambda: slope(br.tidy(br.lm(f, d))),
        "R with broom": f"tidy(lm({f}, d))$estimate[2]",
        "fixest": f'coeftable(feols({f}, d))["x1", 1]',
        "statsmodels": lambda: statsmodels_table(smf.ols(f, d).fit()),
        "pyfixest": lambda: pyfixest.feols(f, d).tidy()["Estimate"]["x1"],
        "polars-ols": lambda: frame.select(polars_fit(terms)).item()["coefficients"][0],
    }
    if levels:
        absorbed = f.replace("+ g", "| g")
        contenders["fixest, factor absorbed"] = f'coeftable(feols({absorbed}, d, "iid"))["x1", 1]'
    yield Job(f"lm + tidy, {size}", d, contenders)
    contenders = {
        "broomish": lambda: all_three(br.lm(f, d)),
        "R with broom": f"m <- lm({f}, d); glance(m); augment(m); tidy(m)$estimate[2]",
        "statsmodels": lambda: statsmodels_all_three(smf.ols(f, d).fit()),
    }
    yield Job(f"lm + all three tidiers, {size}", d, contenders)


def reweighted_jobs(rows, columns):
    d, right = make_data(rows, columns), " + ".join(f"x{j + 1}" for j in range(columns))
    f, logistic = f"y ~ {right}", f"hit ~ {right}"
    contenders = {
        "broomish": lambda: slope(br.tidy(br.rlm(f, d))),
        "MASS": f"tidy(rlm({f}, d))$estimate[2]",
        "statsmodels": lambda: statsmodels_table(smf.rlm(f, d).fit()),
    }
    # statsmodels stops by another rule than MASS's 1e-4.
    yield Job(f"rlm + tidy, {rows:,} x {columns}", d, contenders, tolerance=1e-3)
    contenders = {
        "broomish": lambda: slope(br.tidy(br.glm(logistic, "binomial", d))),
        "R with broom": f"tidy(glm({logistic}, binomial, d))$estimate[2]",
        "fixest": f'coeftable(feglm({logistic}, d, "binomial"))["x1", 1]',
        "statsmodels": lambda: statsmodels_table(
            smf.glm(logistic, d, family=sm.families.Binomial()).fit()
        ),
    }
    yield Job(f"Logistic glm + tidy, {rows:,} x {columns}", d, contenders, tolerance=1e-6)


def grouped_jobs(count, size):
    d, f = make_data(count * size, 2, group_size=size), "y ~ x1 + x2"
    by_group, name = (
        pl.from_pandas(d).group_by("group", maintain_order=True),
        f"{count:,} groups of {size} rows",
    )
    contenders = {
        "broomish": lambda: slope(br.tidy(br.lm(f, d, by="group"))),
        "polars-ols": lambda: np.ravel(
            by_group.agg(polars_fit(["x1", "x2"]))["fit"].explode()[0]["coefficients"]
        )[0],
    }
    if count > 1000:  # R would take minutes
        yield Job(f"{name}, lm + tidy", d, contenders)
        return
    each = "group_modify(group_by(d, group), ~ {})".format
    yield Job(
        f"{name}, lm + tidy",
        d,
        contenders | {"R with broom": each(f"tidy(lm({f}, .x))") + "$estimate[2]"},
    )
    contenders = {
        "broomish": lambda: br.augment(br.lm(f, d, by="group"))[".cooksd"].iloc[1],
        "R with broom": each(f"augment(lm({f}, .x))") + "$.cooksd[2]",
    }
    yield Job(f"{name}, lm + augment", d, contenders)
    contenders = {
        "broomish": lambda: slope(br.tidy(br.glm("hit ~ x1 + x2", "binomial", d, by="group"))),
        "R with broom": each("tidy(glm(hit ~ x1 + x2, binomial, .x))") + "$estimate[2]",
    }
    yield Job(f"{name}, logistic glm + tidy", d, contenders)


def bootstrap_jobs():
    f = "y ~ x1 + x2"
    small = make_data(100, 2)
    contenders = {
        "broomish": lambda: br.tidy(br.bootstrap(br.lm(f, small), seed=1)).eval("estimate + bias")[
            1
        ],
        "an R loop": f"mean(replicate(1000, coef(lm({f}, d[sample(100, replace = TRUE), ]))[2]))",
    }
    # The two draw different resamples, so their means agree only roughly.
    yield Job("1,000 bootstrap fits of 100 rows", small, contenders, tolerance=0.05)


def jobs():
    yield from linear_jobs(120, 2)
    yield from linear_jobs(150_000, 8)
    yield from linear_jobs(800_000, 7, levels=20)
    yield from reweighted_jobs(120, 2)
    yield from reweighted_jobs(150_000, 8)
    yield from grouped_jobs(1000, 100)
    yield from grouped_jobs(100_000, 20)
    yield from bootstrap_jobs()


def take_turns(r, contenders):
    """Each contender's best of three turns, since the machine's speed drifts."""
    turns = {name: [] for name in contenders}
    for _ in range(3):
        for name, work in contenders.items():
            turns[name].append(r.time(work) if isinstance(work, str) else time_python(work))
    return {name: min(own, key=lambda turn: turn.seconds) for name, own in turns.items()}


def run(r, only):
    header("Fits", "Work", "broomish, ms", "Peers: ms, and times slower than broomish")
    for job in jobs():
        if only in job.name:
            r.load(job.data)
            timings = take_turns(r, job.contenders)
            ours = timings.pop("broomish")
            for name, timing in timings.items():
                np.testing.assert_allclose(
                    timing.estimates, ours.estimates, job.tolerance, err_msg=name
                )
            peers = (
                f"{name} {milliseconds(timing)} {times_slower(timing, ours)}"
                for name, timing in timings.items()
            )
            row(job.name, milliseconds(ours), "; ".join(peers))
