"""The verbs. Each dispatches on its first argument, and `registry` lists its methods."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar, cast

import pandas as pd

from broomish.core.checks import call_checked
from broomish.core.dispatch import Dispatcher
from broomish.core.errors import BroomishError

Result = TypeVar("Result", covariant=True)
Method = TypeVar("Method", bound=Callable[..., Any])


class Verb(Protocol[Result]):
    """A function that is open to new types, as with `functools.singledispatch`."""

    __name__: str

    def __call__(self, x: Any, *args: Any, **kwargs: Any) -> Result: ...

    def __get__(self, instance: Any, owner: Any = None) -> Callable[..., Result]: ...

    def register(self, kind: Any) -> Callable[[Method], Method]: ...


def generic(declaration: Callable[..., Result]) -> Verb[Result]:
    """Turn a documented signature into a verb that checks each method's arguments."""
    methods, name = Dispatcher(declaration), declaration.__name__

    @functools.wraps(declaration)
    def verb(x: Any, *args: Any, **kwargs: Any) -> Result:
        if (method := methods.dispatch(type(x))) is declaration:
            kinds = sorted({kind.__name__ for kind in methods.kinds()})
            raise BroomishError(
                f"{name}() does not support {type(x).__name__}. Pass a result that it "
                f"takes: {', '.join(kinds)}. To add a type, use @{name}.register."
            )
        return call_checked(name, method, (x, *args), kwargs)

    vars(verb).update(register=methods.register, dispatch=methods.dispatch)
    return cast(Verb[Result], verb)


@generic
def tidy(
    x: Any,
    conf_int: bool = False,
    conf_level: float = 0.95,
    exponentiate: bool = False,
    vcov: Any = None,
) -> pd.DataFrame:
    """One row for each term of a model, or each line of a test. R: ``broom::tidy``.

    Parameters
    ----------
    x : model or result
        Anything that broomish returns, or a fitted statsmodels model.
    conf_int : bool
        Add ``conf.low`` and ``conf.high``. `glm` and `polr` profile the likelihood.
    conf_level : float
        The intervals' confidence level.
    exponentiate : bool
        Exponentiate the estimates and intervals, as for odds ratios.
    vcov : matrix, str or function, optional
        Test with this covariance, as ``lmtest::coeftest`` does.

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> br.tidy(br.lm("mpg ~ wt", mtcars)).round(3)
              term  estimate  std.error  statistic  p.value
    0  (Intercept)    37.285      1.878     19.858      0.0
    1           wt    -5.344      0.559     -9.559      0.0
    """


@generic
def glance(x: Any) -> pd.DataFrame:
    """One row of statistics for the whole model. R: ``broom::glance``.

    Examples
    --------
    >>> br.glance(br.lm("mpg ~ wt", mtcars))[["r.squared", "AIC", "nobs"]].round(3)
       r.squared      AIC  nobs
    0      0.753  166.029    32
    """


@generic
def augment(
    x: Any,
    data: Any = None,
    newdata: Any = None,
    se_fit: bool = False,
    interval: str = "none",
    conf_level: float = 0.95,
) -> pd.DataFrame:
    """The data with each row's fitted value, residual and influence. R: ``broom::augment``.

    Parameters
    ----------
    x : model
        A `glm` also takes ``type_predict`` and ``type_residuals``.
    data : DataFrame, optional
        The frame that was fitted. All its rows and columns are returned, with NaN where the fit
        left a row out. By default the result holds the model frame.
    newdata : DataFrame or dict, optional
        Rows to predict instead.
    se_fit : bool
        Add ``.se.fit``.
    interval : {"none", "confidence", "prediction"}
        Add ``.lower`` and ``.upper``.
    conf_level : float
        The interval's level.

    Returns
    -------
    DataFrame
        Indexed as the data is.

    Examples
    --------
    >>> br.augment(br.lm("mpg ~ wt", mtcars))[[".fitted", ".resid", ".hat"]].head(2).round(3)
                   .fitted  .resid   .hat
    Mazda RX4       23.283  -2.283  0.043
    Mazda RX4 Wag   21.920  -0.920  0.035
    """


@generic
def summary(x: Any, *, correlation: bool = False, dispersion: float | None = None) -> Any:
    """The summary of a model, a frame or a column, which prints as R's. R: ``summary``.

    Parameters
    ----------
    x : model, frame or column
    correlation : bool
        Add the correlations of the coefficients of an `lm`, `glm` or `rlm`.
    dispersion : float, optional
        Test the coefficients of a `glm` by z, with this dispersion taken as known.

    Examples
    --------
    >>> s = br.summary(br.lm("mpg ~ wt", mtcars))
    >>> round(s.r_squared, 4), round(s["adj.r.squared"], 4)
    (0.7528, 0.7446)
    """


@generic
def confint(x: Any, parm: Any = None, level: float = 0.95, vcov: Any = None) -> pd.DataFrame:
    """Confidence intervals for coefficients. R: ``confint``.

    Parameters
    ----------
    x : model
        `lm` uses the t distribution, `rlm` the normal, and `glm` and `polr` the profile
        likelihood.
    parm : str or list of str, optional
        The coefficients' names. All by default.
    level : float
        The confidence level.
    vcov : matrix, str or function, optional
        Give Wald intervals under this covariance, as ``lmtest::coefci`` does.

    Examples
    --------
    >>> br.confint(br.lm("mpg ~ wt", mtcars), "wt").round(3)
        2.5 %  97.5 %
    wt -6.486  -4.203
    """


@generic
def predict(
    x: Any,
    newdata: Any = None,
    interval: str = "none",
    level: float = 0.95,
    se_fit: bool = False,
    type: str | None = None,
    weights: Any = None,
    terms: Any = None,
) -> Any:
    """Predictions for new rows, or for the rows that were fitted. R: ``predict``.

    Parameters
    ----------
    x : model
    newdata : DataFrame or dict, optional
        A row with a missing value gets NaN.
    interval : {"none", "confidence", "prediction"}
    level : float
        The interval's level.
    se_fit : bool
        Add the standard error of the fitted mean.
    type : str, optional
        "link" or "response" for a `glm`, and "class" or "probs" for `polr`. The first by default.
        "terms" gives each term's share of the linear predictor.
    weights : str or vector, optional
        The new rows' weights, for a prediction interval.
    terms : str, int or list, optional
        With ``type="terms"``, the terms' labels or their positions from 1. All by default.

    Returns
    -------
    Series or DataFrame
        A frame has ``fit``, then ``lwr`` and ``upr``, then ``se.fit``, as asked. For terms
        each of those is a frame with a column for each, and ``attrs["constant"]`` is the rest.

    Examples
    --------
    >>> br.predict(br.lm("mpg ~ wt", mtcars), {"wt": 3}, interval="prediction").round(2)
         fit    lwr    upr
    0  21.25  14.93  27.57
    """


@generic
def anova(x: Any, *others: Any, type: int | str = 1, test: str | None = None) -> Any:
    """Analysis of variance or deviance. R: ``anova``, and ``car::Anova`` for types 2 and 3.

    Parameters
    ----------
    x : model
        From `lm`, `glm` or `polr`.
    *others : models
        Nested models of the same rows, to compare in the order given.
    type : {1, 2, 3}
        Test each term after those before it (1), after all that do not contain it (2), or after
        all others (3).
    test : {"F", "Chisq", "LRT", "Rao", "Cp", "none"}, optional
        By default F where the dispersion is estimated, and chi-squared where it is known.

    Examples
    --------
    >>> br.tidy(br.anova(br.lm("mpg ~ wt + hp", mtcars))).round(3)
            term  df    sumsq   meansq  statistic  p.value
    0         wt   1  847.725  847.725    126.041    0.000
    1         hp   1   83.274   83.274     12.381    0.001
    2  Residuals  29  195.048    6.726        NaN      NaN
    """


@generic
def update(x: Any, formula: str | None = None, **changes: Any) -> Any:
    """Fit a model again with a changed formula or changed arguments. R: ``update``.

    It reads the frame as it is now, which must still have the model's rows and variables. If it
    does not, pass ``data=`` to say which frame is meant; ``x.data`` is the one that was fitted.

    Parameters
    ----------
    x : model
    formula : str, optional
        A dot stands for that side of the old formula.
    **changes
        Arguments of the fitting function. None removes one.

    Examples
    --------
    >>> br.formula(br.update(br.lm("mpg ~ wt", mtcars), ". ~ . + hp"))
    'mpg ~ wt + hp'
    """


@generic
def plot(x: Any, which: int | Sequence[int] | None = None, id_n: int = 3, ax: Any = None) -> Any:
    """Draw a model's diagnostic panels, or the picture of another result. R: ``plot``.

    Parameters
    ----------
    x : model or result
        Also the result of `emmeans`, `TukeyHSD`, `boxcox`, `bootstrap`, `permutation_test` or
        `check_conditions`. ``plot(x, y)`` and ``plot("y ~ x", data)`` draw the data.
    which : int or sequence of int
        1 residuals against fitted, 2 Q-Q, 3 scale-location, 4 Cook's distance, 5 residuals
        against leverage, 6 Cook's distance against leverage. By default 1, 2, 3 and 5, or just 1
        for a model that has no leverages, such as `lmer`.
    id_n : int
        How many extreme rows to label.
    ax : Axes or sequence of Axes, optional
        Where to draw, one for each panel.
    main, xlab, ylab : str, optional
        A title and the axes' labels, which every plot takes.
    caption, sub_caption : optional
        The panels' titles; and what stands above them all, in place of the model's call.
    labels_id : vector or str, optional
        Labels for the rows, or a column's name, in place of the index.
    add_smooth : bool

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> [ax.get_title() for ax in br.plot(br.lm("mpg ~ wt", mtcars), which=(1, 4)).axes]
    ['Residuals vs Fitted', "Cook's distance"]
    """


@generic
def contrast(x: Any, method: Any = "eff", interaction: Any = None, **options: Any) -> Any:
    """Contrasts among marginal means, within each of their groups. R: ``emmeans::contrast``.

    Parameters
    ----------
    x : the result of `emmeans` or `emtrends`
    method : str or dict
        "eff", "del.eff", "pairwise", "revpairwise", "trt.vs.ctrl", "trt.vs.ctrlk", "consec",
        "mean_chg", "poly", "helmert" or "identity"; or coefficients by name.
    interaction : str, list or dict, optional
        A method for each variable, whose contrasts are then crossed.
    **options
        ``simple`` names the variables to compare, within all the others, or is "each".
        ``ref``, ``include`` and ``exclude`` take levels, or positions from 1. ``reverse``,
        ``scale``, ``offset``, ``combine`` and ``enhance_levels`` are R's. The options
        of `emmeans`, such as ``adjust``, apply too.

    Examples
    --------
    >>> means = br.emmeans(br.lm("mpg ~ factor(cyl)", mtcars), "cyl")
    >>> br.tidy(br.contrast(means, {"4 against the rest": [1, -0.5, -0.5]}))["estimate"].round(2)
    0    9.24
    Name: estimate, dtype: float64
    """


@generic
def pairs(x: Any, reverse: bool = False, **options: Any) -> Any:
    """All pairwise comparisons of marginal means, by Tukey's method. R: ``pairs``.

    Examples
    --------
    >>> br.pairs(br.emmeans(br.lm("mpg ~ factor(cyl)", mtcars), "cyl"))
     contrast    estimate   SE df t.ratio p.value
     cyl4 - cyl6     6.92 1.56 29   4.441  0.0003
     cyl4 - cyl8    11.56 1.30 29   8.905 <0.0001
     cyl6 - cyl8     4.64 1.49 29   3.112  0.0112
    <BLANKLINE>
    P value adjustment: tukey method for comparing a family of 3 estimates
    """


@generic
def hypothesize(
    x: Any, null: str, p: Any = None, mu: float | None = None, med: float | None = None
) -> Any:
    """State the null hypothesis of a specification. R: ``infer::hypothesize``.

    Parameters
    ----------
    x : the result of `specify`
    null : {"independence", "point", "paired independence"}
        For pairs, the response is their differences.
    p, mu, med : optional
        A point null's proportion (or a dict of one for each level), mean or median.

    Examples
    --------
    >>> br.specify(mtcars, response="mpg").hypothesize("point", mu=18).calculate("t").round(3)
        stat
    0  1.962
    """


@generic
def generate(x: Any, reps: int = 1, type: str | None = None, variables: Any = None) -> Any:
    """Draw replicates of a specification's data. R: ``infer::generate``.

    Parameters
    ----------
    x : the result of `specify` or `hypothesize`
    reps : int
    type : {"bootstrap", "permute", "draw"}, optional
        The one that suits the hypothesis.
    variables : str or list of str, optional
        What to permute, each on its own. The response by default.

    Examples
    --------
    >>> br.specify(mtcars, response="mpg").generate(reps=100)
    Response: mpg (numeric)
    100 replicates of 32 rows, by bootstrap
    """


@generic
def calculate(x: Any, stat: str, order: Any = None) -> pd.DataFrame:
    """A statistic of a specification's data, or of each replicate. R: ``infer::calculate``.

    Parameters
    ----------
    x : the result of `specify`, `hypothesize` or `generate`
    stat : str
        "mean", "median", "sum", "sd", "prop", "count", "diff in means", "diff in medians",
        "diff in props", "ratio of means", "ratio of props", "odds ratio", "slope", "correlation",
        "t", "z", "F" or "Chisq".
    order : list of two levels, optional
        The first less, or over, the second.

    Examples
    --------
    >>> br.set_seed(1)
    >>> br.specify(mtcars, response="mpg").generate(reps=2).calculate("mean").round(2)
       replicate   stat
    0          1  19.53
    1          2  20.36
    """


@generic
def fit(x: Any, *args: Any, **options: Any) -> Any:
    """Fit a tidymodels specification, or a regression to each of infer's replicates. R: ``fit``.

    Examples
    --------
    >>> br.fit(br.specify(mtcars, "mpg ~ wt")).round(3)
            term  estimate
    0  intercept    37.285
    1         wt    -5.344
    """


class Pipeable:
    """The verbs as methods, so that an R pipe ports to a method chain."""

    tidy = tidy
    glance = glance
    augment = augment
    summary = summary
    confint = confint
    predict = predict
    anova = anova
    update = update
    plot = plot

    def pipe(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Call ``function(self, ...)``. R: ``|>``."""
        return function(self, *args, **kwargs)

    def _in_formula(self, expression: str) -> pd.Series:
        """What an `expression` such as ``fitted(m)`` or ``m$residuals`` means in a formula."""
        raise BroomishError(f"A formula cannot take {expression} of a {type(self).__name__}.")
