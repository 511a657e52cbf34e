"""Wald tests between quantile regressions (Koenker 2005, section 3.3), and their submodels."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from broomish.base.anova_table import AnovaTable, Column, f_test
from broomish.base.data import ModelData
from broomish.base.submodels import Scoring
from broomish.comparison.likelihoods import LikelihoodRatios
from broomish.comparison.wald import wald_statistic
from broomish.core.arrays import Array
from broomish.core.errors import BroomishError
from broomish.formula.language.deparser import deparse
from broomish.models.rq.fit import QuantileFit
from broomish.text.numerals import as_character

_TITLE = "Quantile Regression Analysis of Deviance Table\n"


def nested_table(models: Sequence[tuple[ModelData, QuantileFit]], se: str) -> AnovaTable:
    """Tests each smaller model against the largest, at one quantile."""
    models = sorted(models, key=lambda model: model[1].df_residual)
    (largest, fit), root = models[0], models[0][1].root(se)
    tested = [_left_out(largest, smaller) for smaller, _ in models[1:]]
    statistics = [wald_statistic(fit.coefficients[j], root[:, j].T @ root[:, j]) for j in tested]
    lines = [f"Model {i}: {_formula(prepared)}" for i, (prepared, _) in enumerate(models, 1)]
    rows, df = [str(i) for i in range(1, len(models))], np.array(list(map(len, tested)))
    return _table(lines, rows, statistics, df, np.full(len(df), fit.df_residual))


def _left_out(largest: ModelData, smaller: ModelData) -> Array:
    """The positions of the columns that the smaller model lacks."""
    names, own = list(largest.design.names), smaller.design.names
    kept = [names.index(name) for name in own if name in names]
    if not len(own) == len(kept) < len(names) or not np.allclose(
        largest.matrix.dense().columns[kept], smaller.matrix.dense().columns, 1e-9, 0
    ):
        raise BroomishError(
            f"The models are not nested: {_formula(smaller)!r} must have some of the columns of "
            f"{_formula(largest)!r}, and no others."
        )
    return np.setdiff1d(np.arange(len(names)), kept)


def slopes_table(
    prepared: ModelData, fits: Sequence[QuantileFit], se: str, joint: bool
) -> AnovaTable:
    """Tests that the slopes are the same at each quantile: all together, or one at a time."""
    taus, first = np.array([fit.tau for fit in fits]), int(prepared.design.terms.has_intercept)
    if not (names := prepared.design.names[first:]):
        raise BroomishError("The model has no slopes to compare across quantiles. Add a term.")
    # The scores at two quantiles s < t have the covariance s (1 - t).
    roots = np.hstack([fit.root(se)[:, first:] / fit.score_sd for fit in fits])
    scores = np.minimum.outer(taus, taus) - np.outer(taus, taus)
    covariance = np.kron(scores, np.ones([len(names)] * 2)) * (roots.T @ roots)
    slopes = np.concatenate([fit.coefficients[first:] for fit in fits])
    steps, picks = np.diff(np.eye(len(fits)), axis=0), np.eye(len(names))
    contrasts = [np.kron(steps, own) for own in ([picks] if joint else picks)]
    statistics = [wald_statistic(c @ slopes, c @ covariance @ c.T) for c in contrasts]
    df = np.array(list(map(len, contrasts)))
    kind = "Joint Test of Equality of" if joint else "Tests of Equality of Distinct"
    listed = " ".join(map(as_character, taus.tolist()))
    lines = [f"Model: {_formula(prepared)}", f"{kind} Slopes: tau in {{  {listed}  }}\n"]
    error_df = len(fits[0].program.y) * len(fits) - df
    return _table(lines, ["1"] if joint else names, statistics, df, error_df)


def _formula(prepared: ModelData) -> str:
    return deparse(prepared.design.terms.formula)


def _table(
    lines: list[str], rows: Sequence[str], statistics: list[float], df: Array, error_df: Array
) -> AnovaTable:
    tests = zip(("F value", "Pr(>F)"), f_test(np.array(statistics), df, 1, error_df))
    columns = {"Df": Column.of(df), "Resid Df": Column.of(error_df), **dict(tests)}
    return AnovaTable((_TITLE, *lines), rows, columns)


class QuantileSubmodels(LikelihoodRatios):
    """For choices by AIC. The ratios are not chi-squared unless the errors are really Laplace."""

    def change_columns(
        self, ranks: Array, deviances: Array, sign: int, scoring: Scoring
    ) -> dict[str, Column]:
        if scoring.test != "none":
            raise _no_ratio_tests()
        return super().change_columns(ranks, deviances, sign, scoring)

    def marginal_table(self, kind: int, test: str | bool | None) -> AnovaTable:
        raise _no_ratio_tests()


def _no_ratio_tests() -> BroomishError:
    return BroomishError(
        "Tests of each term are not supported for rq(). Compare two fits, as in "
        "anova(smaller, larger)."
    )
