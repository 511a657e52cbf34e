"""The manual's lists are complete."""

import re
from pathlib import Path

import broomish as br
from broomish import registry
from broomish.adapters.statsmodels.table import ADAPTERS, PENALISED
from broomish.base.model import FittedModel
from broomish.core import limits
from broomish.formula.language.functions import FUNCTIONS

DOCS = Path(__file__).parents[1] / "docs"


def page(name):
    return (DOCS / name).read_text(encoding="utf-8")


def names_by_row(text):
    """The names in code in each of the two cells of a table's rows."""
    cells = re.findall(r"^\| (.+) \| (`.+`) \|$", text, re.M)
    return [[re.findall(r"`(\w+)`", cell) for cell in row] for row in cells]


def test_every_public_name_is_in_one_group_of_the_reference():
    grouped = [name for _, names in names_by_row(page("reference.md")) for name in names]
    assert sorted(grouped) == br.__all__


def test_every_public_function_has_an_example():
    functions = [getattr(br, name) for name in br.__all__ if not name.startswith("Broomish")]
    assert [function for function in functions if ">>> " not in function.__doc__] == []


def test_every_plotting_function_is_in_the_gallery():
    functions = {getattr(br, name) for name in br.__all__} - {br.lowess}
    plots = [own.__name__ for own in functions if own.__module__.startswith("broomish.plots.")]
    assert "qqnorm" in plots
    assert [name for name in plots if f"br.{name}(" not in page("gallery.md")] == []


def test_models_have_the_attributes_that_the_manual_lists():
    mtcars = br.data("mtcars")
    formulas = dict.fromkeys(["polr", "multinom"], "factor(gear) ~ wt") | {"nls": "hp ~ b * wt"}
    (_, shared), *own = names_by_row(page("models.md").partition("## Attributes")[2])
    for functions, attributes in [(["lm"], shared), *own]:
        for name in functions:
            options = {"start": {"b": 1}} if name == "nls" else {}
            model = getattr(br, name)(formulas.get(name, "hp ~ wt"), data=mtcars, **options)
            assert [each for each in attributes if not hasattr(model, each)] == [], name


def test_every_formula_function_and_limit_is_in_the_manual():
    text = page("formulas.md")
    assert [name for name in FUNCTIONS if f"`{name}`" not in text] == []
    sections = (page(path.name).partition("\n## Limits")[2] for path in DOCS.glob("*.md"))
    text = "".join(section.partition("\n## ")[0] for section in sections)
    stated = [limit for limit in vars(limits).values() if isinstance(limit, limits.Limit)]
    assert [limit for limit in stated if f" {limit.most:,} " not in text] == []


def verbs_table():
    """Each set of verbs, with the classes that answer just those."""
    verbs = {}
    for verb in (br.tidy, br.glance, br.augment):
        for kind in registry.find_methods(verb.__name__, None):
            for name in getattr(kind, "names", ()):
                verbs.setdefault((f"Results of {kind.package}", name), []).append(verb)
    for name, adapter in ADAPTERS.items():
        has_rows = getattr(adapter, "predict_fitted", None) is not FittedModel.predict_fitted
        verbs["Models of statsmodels", name] = [br.tidy, br.glance, *[br.augment] * has_rows]
    rows = {}
    for (source, name), own in sorted(verbs.items()):
        rows.setdefault((source, ", ".join(f"`{v.__name__}`" for v in own)), []).append(f"`{name}`")
    lines = [f"| {source} | {', '.join(names)} | {own} |" for (source, own), names in rows.items()]
    return "\n".join(["| Source | Classes | Verbs |", "|---|---|---|", *lines])


def test_the_manual_lists_what_each_verb_takes():
    text = page("statsmodels.md")
    assert verbs_table() in text, f"The table should be:\n{verbs_table()}"
    assert ", ".join(f"`{name}`" for name in PENALISED) in text
