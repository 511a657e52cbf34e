import contextlib
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

import broomish as br
from broomish.formula.language.deparser import deparse
from broomish.formula.language.functions import FUNCTIONS
from broomish.formula.language.parser import parse
from tests.support import refuses

OPERATORS = ["+", "-", "*", "/", ":", "^", "%in%", "%%", "%/%", "&", "|"]
ATOMS = [
    "x",
    "k",
    "g",
    "flag",
    "`a b`",
    "0",
    "1",
    "2L",
    "-1",
    "1e5",
    ".5",
    "'a'",
    '"q\\"r"',
    "NA",
    "T",
]
expressions = st.recursive(
    st.sampled_from([*ATOMS, "NULL", "Inf", "c()"]),
    lambda inner: st.one_of(
        st.builds("{} {} {}".format, inner, st.sampled_from(OPERATORS), inner),
        st.builds("({} {} {})".format, inner, st.sampled_from(["<", "==", ">="]), inner),
        st.builds(str.format, st.sampled_from(["-{}", "(!{})", "({})", "x[{}]", "d$x[{}]"]), inner),
        st.builds("{}({})".format, st.sampled_from(sorted(FUNCTIONS)), inner),
        st.builds("{}({}, {})".format, st.sampled_from(sorted(FUNCTIONS)), inner, inner),
    ),
    max_leaves=8,
)


@given(expressions, st.sampled_from([20, 60, float("inf")]))
def test_deparse_then_parse_is_the_identity(text, cutoff):
    tree = parse(f"y ~ {text}")
    assert parse(deparse(tree, cutoff)) == tree


@given(st.one_of(st.text(), st.text("xy~+-*:^()[],$'`\"%=!.1e# \n\\", max_size=15)))
def test_any_text_gives_a_tree_or_our_error(text):
    with contextlib.suppress(br.BroomishError):
        tree = parse(text)
        assert parse(deparse(tree)) == tree


@given(expressions)
def test_any_expression_gives_a_model_or_our_error(text):
    d = br.data("mtcars").eval("y = mpg\nx = wt\nk = carb\nflag = am > 0")
    d = d.assign(**{"g": list("abcd") * 8, "a b": d["qsec"]})
    with contextlib.suppress(br.BroomishError), warnings.catch_warnings():
        warnings.simplefilter("ignore", br.BroomishWarning)
        model = br.lm(f"y ~ {text}", d)
        assert len(br.predict(model, d)) == 32


@pytest.mark.parametrize(
    ("formula", "advice"),
    [
        ("mpg ~ np.log(wt)", "R writes np.log() as log(wt)"),
        ("mpg ~ C(cyl, Sum)", "C(g, sum)"),
        ("mpg ~ Q('a b')", "`a b`"),
        ("mpg ~ np.where(am, 1, 0)", "ifelse"),
        ("mpg ~ I(am == True)", "R writes True as TRUE"),
        ("mpg ~ I(am and vs)", "'and' as &"),
        ("mpg ~ mtcars.wt", "mtcars$wt"),
        ("mpg ~ sqr(wt)", "Did you mean 'sqrt'?"),
        ("mpg ~ log(wt, bse = 2)", "Did you mean 'base'?"),
        ("mpg ∼ wt", "typeset"),
        ("mpg = wt", "~ between"),
        ("mpg ~ wt hp", "Join terms with +"),
        ("mpg ~ log(wt", "ends where ')'"),
        ("mpg ~ wt + (1 | cyl)", "Random effects need lmer()"),
        ("mpg ~ 2 * wt", "I(2 * x)"),
        ("mpg ~ wt^0.5", "I(x^0.5)"),
        ("~ wt", "no response"),
        ("mpg + wt", "needs a ~"),
    ],
)
def test_errors_have_a_caret_and_advice(mtcars, formula, advice):
    with refuses(advice, formula, "^"):
        br.lm(formula, mtcars)


def test_the_caret_is_under_the_fault(mtcars):
    with refuses("    mpg ~ wt + I(foo(hp))\n                 ^^^^^^^"):
        br.lm("mpg ~ wt + I(foo(hp))", mtcars)


@pytest.mark.parametrize("call", ["touch()", "eval('touch()')", "__import__('os')", "touch"])
def test_a_formula_never_runs_the_callers_code(mtcars, call):
    touched = []

    def touch():
        touched.append(True)

    with refuses():
        br.lm(f"mpg ~ {call}", mtcars)
    assert not touched
