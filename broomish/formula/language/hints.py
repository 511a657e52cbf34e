"""R's spellings of Python habits, for the errors that those habits cause."""

from __future__ import annotations

from collections.abc import Collection

from broomish.core.errors import suggestion
from broomish.formula.language.deparser import deparse
from broomish.formula.language.syntax import Call, Name, String

FOR_TOKENS = {
    "and": "R writes 'and' as &.",
    "or": "R writes 'or' as |.",
    "in": "R writes 'in' as %in%, as in g %in% c('a', 'b').",
    "if": "R writes a choice as ifelse(test, yes, no).",
    "=": "Write == to compare, and ~ between the response and the predictors.",
    "<-": "Leave out the assignment, or write '< -' to compare with a negative number.",
    "~": "A formula has one ~. R writes 'not' as !.",
    "%": "R writes the remainder as %%.",
    "[": "R writes a vector as c(1, 2).",
    "{": "R protects arithmetic with I(), as in I(x^2).",
    **dict.fromkeys("\"'`", "This quote is never closed."),
    **dict.fromkeys("“”‘’∼˜−–×∗ˆ", "This is a typeset character: retype it from the keyboard."),
}
FOR_NAMES = {
    "True": "TRUE",
    "False": "FALSE",
    "None": "NULL",
    **dict.fromkeys(("nan", "np.nan"), "NA"),
    **dict.fromkeys(("inf", "np.inf"), "Inf"),
    **dict.fromkeys(("np.pi", "math.pi"), "pi"),
}
_FOR_FUNCTIONS = {
    **dict.fromkeys(("ln", "log_e"), "log(x)"),
    **dict.fromkeys(("power", "pow", "square"), "I(x^2)"),
    **dict.fromkeys(("standardize", "zscore"), "scale(x)"),
    **dict.fromkeys(("Categorical", "astype"), "factor(x)"),
    **{f"arc{name}": f"a{name}(x)" for name in ("sin", "cos", "tan", "sinh")},
    "center": "scale(x, scale = FALSE)",
    "cr": "ns(x, df = 3)",
    "where": "ifelse(test, yes, no)",
    "if_else": "ifelse(test, yes, no)",
    "ceil": "ceiling(x)",
    "std": "sd(x)",
    "len": "length(x)",
    "isin": "x %in% c(...)",
    "isna": "is.na(x)",
    "minimum": "pmin(x, y)",
    "maximum": "pmax(x, y)",
    "logit": "qlogis(p)",
}
PATSY_CODINGS = {
    "Treatment": "C(g, base = 2), or relevel(g, 'b')",
    **{name: f"C(g, {name.lower()})" for name in ("Sum", "Helmert", "Poly")},
}
ROW_NAMES = ("rownames", "row.names")
_MODULES = ("np", "numpy", "math", "pd", "pandas", "scipy", "special", "stats", "patsy")


def unknown_function(node: Call, known: Collection[str]) -> str:
    name = node.function
    first = node.children[0] if node.children else Name("x")
    if name in ROW_NAMES:
        return f"{name}() needs the name of one of your data frames, as in {name}(df)."
    if name == "Q" and isinstance(first, String):
        return f"R writes {deparse(node)} as `{first.value}`."
    owner, _, bare = name.rpartition(".")
    if owner and not node.arguments:  # a method, as in wt.mean()
        first = Name(owner)
    elif owner.partition(".")[0] not in _MODULES:  # then the dot is part of an R name
        bare = name
    if bare in _FOR_FUNCTIONS:
        return f"R writes {name}() as {_FOR_FUNCTIONS[bare]}."
    if bare in known and bare != name:
        return f"R writes {name}() as {bare}({deparse(first)})."
    # cum.max is no slip for max.
    alike = [other for other in known if other not in name.split(".")]
    prefix = f"{node.package}::" if node.package else ""
    return (
        f"The function {prefix}{name}() is not supported in formulas.{suggestion(name, alike)} "
        f"Pass your own as env={{{name!r}: ...}}, or compute the column first."
    )
