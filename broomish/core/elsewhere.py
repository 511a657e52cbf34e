"""Well-known names of R's that broomish lacks, and what to use for each."""

from collections.abc import Iterable

from broomish.core.errors import BroomishError, suggestion

_ADVICE = {
    "glmer glmer_nb nlmer glmmTMB": (
        "For counts or proportions in groups, use glm() with vcovCL(cluster=), or statsmodels' "
        "GEE, which tidy() takes"
    ),
    "corARMA corCAR1 corSymm corExp corGaus corLin corRatio corSpher": (
        "The correlation structures of gls() are corAR1() and corCompSymm()"
    ),
    "varIdent varPower varExp varFixed varConstPower varConstProp varComb": (
        "gls() has no variance functions. Use lm() with weights=, or with vcovHC()"
    ),
    "lme": "Use lmer(), with the random part in the formula, as in y ~ x + (1 | g)",
}
ELSEWHERE = {name: advice for names, advice in _ADVICE.items() for name in names.split()}


class Absent(BroomishError, AttributeError):
    """A function of R's that broomish leaves out."""


def absent(name: str, known: Iterable[str]) -> AttributeError:
    """The error for a name that the package lacks."""
    if name in ELSEWHERE:
        return Absent(f"{name}() is not supported. {ELSEWHERE[name]}.")
    return AttributeError(f"module 'broomish' has no attribute {name!r}.{suggestion(name, known)}")
