import pandas as pd

import broomish as br
from tests.support import refuses, warns


def test_names_and_cells_appear_as_typed_in_html_and_markdown():
    table = br.kable(pd.DataFrame({"<b>": ["a|b", "$x_1$", "[a](b)", "*x*"]}), caption="<i>")
    page, text = table._repr_html_(), str(table)
    assert "<b>" not in page + text
    assert "<i>" not in page + text
    assert "&lt;b&gt;</th>" in page
    assert "mathjax_ignore" in page
    for cell in (r"a\|b", r"\$x_1\$", r"[a\](b)", r"\*x\*"):
        assert cell in text


def test_a_summary_has_rs_components_under_both_spellings(mtcars):
    s = br.summary(br.lm("mpg ~ wt + I(2 * wt)", mtcars))
    assert s["adj.r.squared"] == s.adj_r_squared == br.glance(s.model)["adj.r.squared"].item()
    assert list(s.coefficients) == ["Estimate", "Std. Error", "t value", "Pr(>|t|)"]
    assert list(br.coef(s).index) == ["(Intercept)", "wt"]
    assert list(s.df) == [2, 30, 3]
    assert list(s.fstatistic)[1:] == [1, 30]
    assert repr(s) == str(s)
    with refuses("Did you mean 'r_squared'?"):
        s["rsquared"]


def test_clean_names():
    names = [".std.resid", "(Intercept)", "lifeExp", "GDPPerCap", "Größe (cm)", "a", "A", 0]
    assert list(br.clean_names(pd.DataFrame(columns=names))) == [
        *("std_resid", "intercept", "life_exp", "gdp_per_cap", "große_cm", "a", "a_2", "x0")
    ]


def test_factor_and_relevel(mtcars):
    gears = br.factor(mtcars["gear"], levels=[5, 4, 3], labels=["v", "iv", "iii"], ordered=True)
    assert gears.index.equals(mtcars.index)
    assert (gears.iloc[0], gears.cat.ordered, gears.name) == ("iv", True, "gear")
    assert list(br.relevel(mtcars["cyl"], 6).cat.categories) == ["6", "4", "8"]
    with refuses("level or", "position", "ref='3'"):
        br.relevel(mtcars["gear"], 3)
    with warns("'5'", "became NaN"):
        br.factor(mtcars["gear"], levels=[3, 4])


def test_data_sets_have_rs_row_names_and_levels_and_are_fresh():
    breaks = br.data("warpbreaks")
    assert list(breaks["tension"].cat.categories) == ["L", "M", "H"]
    assert (breaks.index[0], br.data("swiss").index[0]) == (1, "Courtelary")
    breaks.loc[1, "breaks"] = -1
    assert br.data("warpbreaks").loc[1, "breaks"] == 26
    assert br.data("bdims", package="openintro").loc[1, "wgt"] == 65.6
