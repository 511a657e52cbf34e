"""The seam between the verbs and the models.

A verb asks a model for what it needs, and never what class it is. Nothing here is assumed of a
model: a member refuses until the model provides it, or follows from those that it has.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from broomish.base.data import ModelData
from broomish.base.linear import LeastSquaresFit
from broomish.base.means import MeanBasis, Predictors
from broomish.base.parameters import Likelihood, Parameters
from broomish.base.prediction import LinearPredictor, PredictOptions
from broomish.base.sandwich import Sandwich
from broomish.base.term_effects import TermEffects
from broomish.base.variances import VarianceComponents
from broomish.core.arrays import Array, Columns, Record, fresh_index
from broomish.core.dispatch import Dispatcher
from broomish.core.errors import BroomishError, Unsupported
from broomish.core.verbs import Pipeable
from broomish.formula.design import INTERCEPT
from broomish.inputs.cases import Cases
from broomish.inputs.table import Table
from broomish.linalg.covariance import CovarianceFactor
from broomish.linalg.stacks import Stack, stacks
from broomish.probability.stream import Stream
from broomish.probability.variates import normal_responses

if TYPE_CHECKING:
    from broomish.base.influence import Influence
    from broomish.base.submodels import Submodels


class Resampler(NamedTuple):
    cases: Array  # the row of each case that may be drawn
    refit: Callable[[Array], Array]  # the estimates from any rows, with NaN where they have none
    # The same for many sets of rows at once, with NaN for any set that is left to `refit`.
    refit_stack: Callable[[Stack], Array] | None = None

    def stacked(self, rows: Array, sizes: Array, width: int) -> Array:
        """What `refit_stack` can estimate, for sets that lie one after another in `rows`."""
        estimates = np.full((len(sizes), width), np.nan)
        if self.refit_stack is not None:
            for stack in stacks(rows, sizes, width):
                estimates[stack.members] = self.refit_stack(stack)
        return estimates

    @classmethod
    def of_rows(cls, weights: Array, refit: Callable[[Array], Array]) -> Resampler:
        """Each row that has any weight is one case."""
        return cls(np.flatnonzero(weights), refit)


class FittedModel(Pipeable, Record):
    tests_terms_by_wald = False  # in Anova, where car does not refit

    @property
    def kind(self) -> str:
        """What messages call it, such as ``lm()``."""
        return type(self).__name__

    @property
    def formula_text(self) -> str | None:
        """None unless the model is `prepared` from an R formula."""
        return None

    @property
    def original(self) -> Any:
        """The object that the user holds, for a function of theirs."""
        return self

    def has(self, member: str) -> bool:
        """Whether it provides a member, where R's default differs between kinds of model."""
        try:
            getattr(self, member)
        except Unsupported:
            return False
        return True

    def lacks(self, what: str) -> Unsupported:
        return Unsupported(f"is not supported for {self.kind}, which has no {what}.")

    # Estimates: tidy, coef, vcov and confint.

    @property
    def parameters(self) -> Parameters:
        raise self.lacks("parameters")

    def for_inference(self) -> Parameters:
        """The parameters, after a warning if their tests cannot be trusted."""
        return self.parameters

    def intervals(self, columns: Array, level: float) -> tuple[Array, Array]:
        """The limits that R's ``confint`` gives for the parameters at these positions."""
        low, high = self.parameters.interval(level)
        return low[columns], high[columns]

    @property
    def coefficients(self) -> Any:
        """R's ``coef``, which for some models is a table."""
        return self.flat_coefficients

    @property
    def flat_coefficients(self) -> pd.Series:
        n, parameters = self.n_coefficients, self.parameters
        return pd.Series(parameters.estimates[:n], fresh_index(parameters.labels[:n]), copy=True)

    @property
    def n_coefficients(self) -> int:
        """How many of the parameters, from the first, R's ``coef`` and ``confint`` report."""
        return len(self.parameters.names)

    def tidied(self, columns: Columns) -> Columns:
        """What `tidy` shows of its table of the parameters. An override may add keywords."""
        return columns

    @property
    def coeftest_df(self) -> float:
        """The degrees of freedom of tests under a covariance that the user chooses."""
        return self.parameters.df

    # The fit as a whole: glance, summary, AIC.

    def glance_row(self) -> dict[str, Any]:
        raise self.lacks("statistics of the whole fit")

    def summary_components(self) -> dict[str, Any]:
        raise self.lacks("summary in R's layout")

    def summary_text(self) -> str:
        raise self.lacks("summary in R's layout")

    def correlation_text(self, correlations: pd.DataFrame) -> str:
        """What follows `summary_text` to show the correlations of the coefficients."""
        raise self.lacks("correlations in its summary")

    def with_dispersion(self, dispersion: float) -> FittedModel:
        """The same fit, with its coefficients tested as if this dispersion were known."""
        raise self.lacks("dispersion to set, as glm() has")

    @property
    def likelihood(self) -> Likelihood:
        raise self.lacks("likelihood")

    @property
    def nobs(self) -> float:
        raise self.lacks("count of observations")

    @property
    def deviance(self) -> float:
        raise self.lacks("deviance")

    @property
    def df_residual(self) -> float:
        raise self.lacks("residual degrees of freedom")

    @property
    def residual_sd(self) -> float:
        raise self.lacks("residual standard deviation")

    # Rows: fitted, residuals, predict and augment. Arrays have a value for each row in use.

    @property
    def cases(self) -> Cases:
        raise self.lacks("rows of data")

    @property
    def case_weights(self) -> Array | None:
        return None

    @property
    def observed(self) -> Array:
        raise self.lacks("response")

    def fitted_rows(self) -> pd.Series | pd.DataFrame:
        """R's ``fitted``."""
        raise self.lacks("fitted values")

    def residual_values(self, kind: str | None) -> Array:
        raise self.lacks("residuals")

    def residual_rows(self, kind: str | None) -> pd.Series | pd.DataFrame:
        """R's ``residuals``."""
        return self.cases.series(self.residual_values(kind))

    @property
    def prediction_types(self) -> tuple[str, ...]:
        """The choices of ``type`` in `predict`, the default first."""
        raise self.lacks("predictions")

    def predict_fitted(self, options: PredictOptions) -> Columns:
        """R's columns ``fit``, ``lwr``, ``upr`` and ``se.fit``, or one for each class."""
        raise self.lacks("predictions")

    def predict_new(self, table: Table, options: PredictOptions) -> Columns:
        raise self.lacks("predictions for new rows")

    def predictions(self, options: PredictOptions, table: Table | None = None) -> Columns:
        """For the fitted rows or a `table` of new ones, with all that the `options` ask for."""
        columns = (
            self.predict_fitted(options) if table is None else self.predict_new(table, options)
        )
        is_short = options.se_fit and "se.fit" not in columns
        if is_short or (options.interval != "none" and "lwr" not in columns):
            raise self.lacks("standard errors or intervals for its predictions")
        return columns

    def augment_data(self, rows: Array | None) -> Columns:
        """The columns that `augment` adds to, unless it is given a frame."""
        return self.cases.columns(rows)

    def augment_fitted(self, options: PredictOptions, type_residuals: str) -> Columns:
        return options.in_brooms_names(self.predictions(options))

    def augment_new(self, table: Table, options: PredictOptions) -> Columns:
        return options.in_brooms_names(self.predictions(options, table))

    # What families of verbs are built on.

    @property
    def prepared(self) -> ModelData:
        """For update, model_matrix and whatever else needs the formula."""
        raise self.lacks("R formula")

    @property
    def predictor(self) -> LinearPredictor:
        """The coefficients and covariance of the mean, for standard errors of predictions."""
        raise self.lacks("single linear predictor")

    @property
    def predictors(self) -> Predictors:
        """For emmeans."""
        return Predictors.of(self.prepared)

    def mean_basis(self, covariance: Array | None = None) -> MeanBasis:
        """For emmeans, under the model's own covariance or another."""
        covariance = self.parameters.covariance if covariance is None else covariance
        return MeanBasis.of(self.predictor, covariance, self.parameters.df)

    @property
    def variances(self) -> VarianceComponents:
        """For VarCorr."""
        raise self.lacks("random effects, as lmer() has")

    @property
    def term_effects(self) -> TermEffects:
        """For predictions of each term, and partial residuals."""
        return TermEffects(self.prepared, self.predictor)

    @property
    def influence(self) -> Influence:
        """For hatvalues and its kin, diagnose and plot."""
        raise self.lacks("leverages")

    @property
    def scores(self) -> Array:
        """For robust covariances. Row i adds ``scores[i] * X[i]`` to the likelihood's gradient."""
        raise self.lacks("scores for a robust covariance")

    @property
    def sandwich(self) -> Sandwich:
        """For robust covariances. Override it where `scores` and `influence` do not suffice."""
        scores, fit = self.scores, self.influence.fit
        return Sandwich(fit.matrix, scores, fit.factor, fit.prior_weights)

    @property
    def least_squares(self) -> LeastSquaresFit:
        """For boxcox, the tests of residuals and permutation_test."""
        raise self.lacks("least-squares fit, as lm() has")

    def slope_whitening(self) -> Array:
        """For vif: a square W such that W'W is a multiple of the covariance of the slopes."""
        slopes = [j for j in range(self.n_coefficients) if self.parameters.names[j] != INTERCEPT]
        return CovarianceFactor(
            self.parameters.covariance[np.ix_(slopes, slopes)], len(slopes)
        ).whitening

    def submodels(self, wider: ModelData | None = None) -> Submodels:
        """For anova, drop1, add1 and step. `wider` has the variables of terms to be added."""
        raise self.lacks("tests of nested models")

    def resampler(self) -> Resampler:
        """For bootstrap."""
        raise self.lacks("way to be refitted")

    def simulated(self, stream: Stream) -> Any:
        """For simulate: one new response for each row."""
        fit = self.least_squares
        return normal_responses(stream, fit.means, fit.scale, fit.prior_weights)

    def _in_formula(self, expression: str) -> pd.Series:
        if expression in ("fitted(m)", "fitted.values(m)"):
            return self.fitted_rows()
        if expression in ("resid(m)", "residuals(m)"):
            return self.cases.series(self.residual_values(None))
        if expression in ("m$fitted", "m$fitted.values"):
            return self.fitted_rows().dropna()
        if expression in ("m$resid", "m$residuals"):
            return self.cases.by_row(self.residual_values("working"))
        raise BroomishError(
            "Of a model, a formula can use only fitted(m), resid(m), m$fitted.values and "
            "m$residuals. Compute anything else as a variable first."
        )


@Dispatcher
def as_model(x: Any) -> FittedModel:
    """The model that `x` is or holds. Adapters are listed in `registry`."""
    if not isinstance(x, FittedModel):
        raise Unsupported(f"needs a model, such as the result of lm(), not {type(x).__name__}.")
    return x


def class_predictions(chances: Array, classes: Sequence[str], options: PredictOptions) -> Columns:
    """The likeliest class, or each one's probability, from `chances` of shape (rows, classes)."""
    if options.type == "probs":
        return dict(zip(classes, chances.T))
    return {"fit": pd.Categorical.from_codes(chances.argmax(axis=1), classes)}
