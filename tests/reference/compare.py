"""Holds one of our models against what report.R says of the same case."""

import contextlib
import io
import re
import warnings
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pytest

import broomish as br
from tests.reference.frames import assert_close, assert_same_frame, decode
from tests.support import refuses

# Where R's error holds the words on the left, we must refuse with those on the right.
REFUSALS = {
    "'x' is singular": "cannot fit a singular model",
    "missing values in object": "na_action is 'fail'",
    "factors with 2 or more levels": "needs two or more",
    "invalid model formula": "is not a term",
    "missing values are not allowed in 'poly'": "cannot take missing",
    "y values must be 0 <= y <= 1": "must lie between 0 and 1",
    "negative values not allowed": "it has negative values",
    "cannot find valid starting values": "No valid set of coefficients",
    "no valid set of coefficients": "No valid set of coefficients",
    "cannot correct step size": "No valid set of coefficients",
    "NA/NaN/Inf in 'x'": "No valid set of coefficients",
    "invalid linear predictor values in empty model": "No valid set of coefficients",
    "AIC is not defined": "needs a finite AIC",
    "AIC is infinite": "needs a finite AIC",
    "AIC is -infinity": "needs a finite AIC",
    "number of rows in use has changed": "number of rows in use would change",
    "factor has new levels": "has the new level",
    "outside the fitted breaks": "outside the intervals",
    "rank() has no value": r"rank\(.*\) depends on the other rows",
    "cumsum() has no value": r"cumsum\(.*\) depends on the other rows",
}
NOT_PARTS = ("warnings", "facts")
RESIDUAL_MEASURES = [".resid", ".sigma", ".cooksd", ".std.resid"]


class Exemption(NamedTuple):
    """A part is left out whole, unless this names its `rows` or a `passage` of its printout."""

    reason: str
    rows: tuple[str, ...] = ()
    passage: str = ""

    @property
    def is_whole(self):
        return not (self.rows or self.passage)


def fit(case, d, **changes):
    options = dict(case["options"] or {})
    if family := re.fullmatch(r'([\w.]+)\(link = "(.+)"\)', options.get("family", "")):
        options["family"] = getattr(br, family[1].replace(".", "_"))(link=family[2])
    return getattr(br, case["fit"])(case["formula"], data=d, **options | changes)


def parts_of(report):
    return {part: answer for part, answer in report.items() if part not in NOT_PARTS}


def error_in(answer):
    return answer.get("error") if isinstance(answer, dict) else None


def refusal_for(error):
    return next((ours for theirs, ours in REFUSALS.items() if theirs in error), None)


def unanswered(report):
    """R's error, for each part where it leaves us neither an answer nor a refusal to match."""
    errors = {part: error_in(answer) for part, answer in parts_of(report).items()}
    return {part: error for part, error in errors.items() if error and not refusal_for(error)}


@contextlib.contextmanager
def refusing(*errors):
    """Expect our counterpart of one of these errors of R's."""
    patterns = [refusal_for(error) for error in errors]
    assert all(patterns), f"No refusal of ours is listed for R's {errors}"
    try:
        yield
    except br.BroomishError as error:
        message = str(error)
    else:
        raise AssertionError(f"We answer, but R says: {errors}")
    assert re.search("|".join(patterns), message), f"We say: {message}\nR says: {errors}"


class Comparison:
    """Each `check_` method compares the part of the report that has its name."""

    def __init__(self, case, data, newdata, report, tolerance):
        self.case, self.data, self.newdata = case, data, newdata
        self.report, self.tolerance = report, tolerance

    def run(self, exempt=None):
        """The differences, by part. `exempt` has a list of exemptions for some of the parts."""
        differences = {}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", br.BroomishWarning)
            for part, expected in parts_of(self.report).items():
                self.exempt = (exempt or {}).get(part, [])
                try:
                    if not any(exemption.is_whole for exemption in self.exempt):
                        self.check(part, expected)
                except (AssertionError, br.BroomishError, pytest.fail.Exception) as error:
                    differences[part] = f"{type(error).__name__}: {error}"
        return differences

    @cached_property
    def model(self):
        return fit(self.case, self.data)

    def check(self, part, expected):
        if part == "error":
            with refusing(expected):
                fit(self.case, self.data)
        elif error_in(expected) and part == "confint":
            with refuses("cannot be profiled"):
                br.confint(self.model)
        elif error_in(expected) and part != "step":
            assert part in self.tables, f"R says: {expected['error']}"
            with refusing(expected["error"]):
                self.tables[part](self.model)
        else:
            getattr(self, f"check_{part}")(expected)

    @property
    def tables(self):
        test = "Chisq" if self.case["fit"] == "glm" else "F"
        return {
            "anova": br.anova,
            "anova2": lambda model: br.anova(model, type=2),
            "drop1": lambda model: br.drop1(model, test=test),
        }

    def frame(self, actual, expected, labelled=True, tolerance=None):
        theirs = decode(expected)
        if "only" in expected:
            actual = actual[actual.index.astype(str).isin(expected["only"])]
            if ".rownames" not in actual:  # our labels just count, where R's now have gaps
                theirs = theirs.drop(columns=".rownames", errors="ignore")
        if noisy := [row for exemption in self.exempt for row in exemption.rows]:
            assert (list(actual), len(actual)) == (list(theirs), len(theirs))
            columns = actual.columns.isin(RESIDUAL_MEASURES) | (".hat" not in actual)
            cells = np.outer(actual.index.isin(noisy), columns)
            actual, theirs = actual.mask(cells), theirs.mask(cells)
        # R calls a row "NA" if the subset was NA there, where we keep its label.
        labelled = labelled and "NA" not in expected["index"]
        assert_same_frame(actual, theirs, tolerance or self.tolerance, labelled)

    def series(self, actual, expected):
        self.frame(actual.to_frame("value"), expected)

    def text(self, actual, expected):
        for exemption in self.exempt:
            actual, expected = (re.sub(exemption.passage, "", text) for text in (actual, expected))
        assert actual == expected, f"ours:\n{actual}\nR's:\n{expected}"

    def table(self, part, expected):
        actual = self.tables[part](self.model)
        self.frame(br.tidy(actual), expected["table"], labelled=False)
        self.text(f"{actual}\n", expected["print"])

    def check_converged(self, expected):
        assert self.model.converged == expected, f"R's flag is {expected}"

    def check_maximum(self, expected):
        """R's own iterations fail or stop short, and report.R has found the maximum for it."""
        assert self.model.converged
        assert_close(br.deviance(self.model), expected["deviance"], self.tolerance)
        assert br.deviance(self.model) <= float(expected["stopped_at"] or "inf")
        # The deviance is flat at its least, so it fixes the means to only half as many digits.
        self.frame(br.fitted(self.model).to_frame("value"), expected["fitted"], tolerance=1e-4)

    def check_matrix(self, expected):
        self.frame(br.model_matrix(self.model), expected)

    def check_print(self, expected):
        self.text(f"{self.model}\n", expected)

    def check_summary(self, expected):
        self.text(f"{br.summary(self.model)}\n", expected)

    def check_tidy(self, expected):
        self.frame(br.tidy(self.model), expected, labelled=False)

    def check_confint(self, expected):
        tolerance = 1e-3 if self.case["fit"] == "glm" else None
        self.frame(br.confint(self.model), expected, labelled=False, tolerance=tolerance)

    def check_glance(self, expected):
        self.frame(br.glance(self.model), expected, labelled=False)

    def check_augment(self, expected):
        self.frame(br.augment(self.model, se_fit=True), expected, labelled=False)

    def check_fitted(self, expected):
        self.series(br.fitted(self.model), expected)

    def check_residuals(self, expected):
        self.series(br.residuals(self.model), expected)

    def check_pearson(self, expected):
        self.series(br.residuals(self.model, "pearson"), expected)

    def check_hatvalues(self, expected):
        self.series(br.hatvalues(self.model), expected)

    def check_w(self, expected):
        assert_close(self.model.w, decode(expected)["value"], self.tolerance)

    def predictions(self, rows):
        if self.case["fit"] != "glm":
            return br.predict(self.model, rows, "prediction", 0.9, se_fit=True)
        table = br.predict(self.model, rows, type="response", se_fit=True)
        table.insert(0, "link", br.predict(self.model, rows))
        return table

    def check_predict(self, expected):
        refused, labels = dict(expected["refused"]), self.newdata.index.astype(str)
        for row, errors in refused.items():
            with refusing(*errors):
                self.predictions(self.newdata[labels == row])
        if len(rest := self.newdata[~labels.isin(list(refused))]):
            self.frame(self.predictions(rest), expected["table"])

    def check_rstandard(self, expected):
        self.series(br.rstandard(self.model), expected)

    def check_rstudent(self, expected):
        self.series(br.rstudent(self.model), expected)

    def check_cooks_distance(self, expected):
        self.series(br.cooks_distance(self.model), expected)

    def check_dffits(self, expected):
        self.series(br.dffits(self.model), expected)

    def check_covratio(self, expected):
        self.series(br.covratio(self.model), expected)

    def check_dfbetas(self, expected):
        self.frame(br.dfbetas(self.model), expected)

    def check_hc3(self, expected):
        kept = br.coef(self.model).notna().to_numpy()
        assert_close(br.vcov(self.model, "HC3").loc[kept, kept], decode(expected), self.tolerance)

    def check_anova(self, expected):
        self.table("anova", expected)

    def check_anova2(self, expected):
        self.table("anova2", expected)

    def check_drop1(self, expected):
        self.table("drop1", expected)

    def check_step(self, expected):
        """Where the search cannot go on, both the trace so far and the cause must agree."""
        outcome = refusing(expected["error"]) if error_in(expected) else contextlib.nullcontext()
        with contextlib.redirect_stdout(io.StringIO()) as trace, outcome:
            br.step(self.model, direction="both")
        self.text(trace.getvalue(), expected["trace"])
