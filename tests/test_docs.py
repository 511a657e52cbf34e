"""The manual's lists are complete."""

import re
from pathlib import Path

import broomish as br
from broomish.core import limits
from broomish.formula.language.functions import FUNCTIONS


def page(name):
    return Path(__file__).parents[1].joinpath("docs", name).read_text(encoding="utf-8")


def test_every_public_name_is_in_the_api_page_and_has_an_example():
    assert [name for name in br.__all__ if not re.search(rf"`{name}[`(]", page("api.md"))] == []
    functions = [getattr(br, name) for name in br.__all__ if not name.startswith("Broomish")]
    assert [function for function in functions if ">>> " not in function.__doc__] == []


def test_every_formula_function_and_limit_is_in_the_formula_page():
    text = page("formulas.md")
    assert [name for name in FUNCTIONS if f"`{name}`" not in text] == []
    stated = [limit for limit in vars(limits).values() if isinstance(limit, limits.Limit)]
    assert [limit for limit in stated if f"| {limit.most:,} |" not in text] == []
