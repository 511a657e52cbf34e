"""A test's data line, and arguments that are matched as R matches them."""

import sys

import numpy as np
import pandas as pd
import pytest

import broomish as br
from tests.support import assert_same_fit, refuses


def test_the_data_line_is_rs(mtcars):
    d, m = mtcars.rename(columns={"hp": "horse power"}), br.lm("mpg ~ wt", mtcars)
    results = {
        "d$mpg": br.t_test(d["mpg"], mu=20),
        "d$wt and d$`horse power`": br.cor_test(d.wt, y=d["horse power"]),
        "d$mpg[d$am == 0] and d$mpg[d$am != 0 & d$wt < 3]": br.t_test(
            d.mpg[d.am == 0], d.loc[(d.am != 0) & (d.wt < 3), "mpg"]
        ),
        "resid(m)": br.shapiro_test(br.resid(m)),
        "(log(d$mpg) - 1)^2/2.5": br.t_test((np.log(d.mpg.values) - 1) ** 2 / 2.5),
        "table(d$am, d$vs)": br.fisher_test(pd.crosstab(d.am, d.vs)),
        "c(15, 25) out of c(50, 50)": br.prop_test([15, 25], [50, 50]),
        "d$mpg and d$cyl": br.kruskal_test(d.mpg, d.cyl),
    }
    assert [result.data_name for result in results.values()] == list(results)


def test_what_has_no_r_form_or_no_source_keeps_its_columns_name(mtcars):
    assert br.t_test(mtcars["mpg"].dropna()).data_name == "mpg"
    assert br.t_test(mtcars["mpg"][:9]).data_name == "mpg"
    assert mtcars["mpg"].pipe(br.t_test).data_name == "mpg"
    assert eval("br.t_test(mtcars['mpg'])").data_name == "mpg"


def test_two_calls_on_a_line_are_not_confused(mtcars):
    a, b = br.t_test(mtcars.wt), br.t_test(mtcars.hp)
    prefix = "mtcars$" * (sys.version_info >= (3, 11))
    assert (a.data_name, b.data_name) == (f"{prefix}wt", f"{prefix}hp")


def test_unnamed_arguments_fill_what_named_ones_leave(mtcars):
    assert_same_fit(
        br.glm("am ~ wt", mtcars, family="binomial"), br.glm("am ~ wt", "binomial", mtcars)
    )
    assert_same_fit(br.lm(mtcars, formula="mpg ~ wt"), br.lm("mpg ~ wt", mtcars))
    with refuses("'data' was given both"):
        br.lm("mpg ~ wt", mtcars, data=mtcars)


@pytest.mark.parametrize(
    ("name", "advice"), [("ggpairs", "scatter_matrix"), ("xtabs", "crosstab"), ("rpart", "scikit")]
)
def test_what_is_left_out_says_where_to_go(name, advice):
    with pytest.raises(AttributeError, match=advice):
        getattr(br, name)
