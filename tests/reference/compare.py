"""Holds one of our models against what report.R says of the same case."""

import contextlib
import io
import re
import warnings

import broomish as br
from tests.reference.frames import assert_close, assert_same_frame, decode


def fit(case, d):
    options = dict(case["options"] or {})
    if family := re.fullmatch(r'([\w.]+)\(link = "(.+)"\)', options.get("family", "")):
        options["family"] = getattr(br, family[1].replace(".", "_"))(link=family[2])
    return getattr(br, case["fit"])(case["formula"], data=d, **options)


class Comparison:
    """Each `check_` method compares the part of the report that has its name."""

    def __init__(self, case, data, newdata, report, tolerance):
        self.case, self.data, self.newdata = case, data, newdata
        self.report, self.tolerance = report, tolerance
        self.exempt = {}

    def run(self, exemptions=None):
        """The differences, by part, outside any parts that `exemptions` excuses."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", br.BroomishWarning)
            if "error" in self.report:
                return self.refusal()
            self.model = fit(self.case, self.data)
            differences = {}
            if exemptions:
                self.exempt = exemptions(self.case, self.model, self.report)
            for part, expected in self.report.items():
                try:
                    if expected is not None and part not in ("warnings", *self.exempt):
                        getattr(self, f"check_{part}")(expected)
                except (AssertionError, br.BroomishError) as error:
                    differences[part] = f"{type(error).__name__}: {error}"
            return differences

    def refusal(self):
        """Where R fails, so must we."""
        try:
            model = fit(self.case, self.data)
        except br.BroomishError:
            return {}
        predictors = map(model.frame.variable, model.design.terms.predictors)
        if "singular" in self.report["error"] and any(
            v.is_coded and v.drop_unused() is not v for v in predictors
        ):
            self.exempt = {"error": "MASS calls an unused level singular, where we drop it"}
            return {}
        return {"error": f"We fit it, but R says: {self.report['error']}"}

    def frame(self, actual, expected, labelled=True, tolerance=None, floors=None):
        # R calls a row "NA" if the subset was NA there, where we keep its label.
        labelled = labelled and "NA" not in expected["index"]
        assert_same_frame(actual, decode(expected), tolerance or self.tolerance, labelled, floors)

    def series(self, actual, expected):
        self.frame(actual.to_frame("value"), expected)

    def text(self, actual, expected):
        assert actual == expected, f"ours:\n{actual}\nR's:\n{expected}"

    def table(self, actual, expected):
        self.frame(br.tidy(actual), expected["table"], labelled=False)
        self.text(f"{actual}\n", expected["print"])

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

    def check_predict(self, expected):
        if self.case["fit"] == "glm":
            actual = br.predict(self.model, self.newdata, type="response", se_fit=True)
            actual.insert(0, "link", br.predict(self.model, self.newdata))
        else:
            actual = br.predict(self.model, self.newdata, "prediction", 0.9, se_fit=True)
        self.frame(actual, expected)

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
        self.table(br.anova(self.model), expected)

    def check_anova2(self, expected):
        self.table(br.anova(self.model, type=2), expected)

    def check_drop1(self, expected):
        test = "Chisq" if self.case["fit"] == "glm" else "F"
        self.table(br.drop1(self.model, test=test), expected)

    def check_step(self, expected):
        with contextlib.redirect_stdout(io.StringIO()) as trace:
            br.step(self.model, direction="both")
        self.text(trace.getvalue(), expected)
