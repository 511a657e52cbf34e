"""The notes under a table of marginal means, in R's words and order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from broomish.means.multiplicity import Multiplicity
from broomish.means.options import SummaryOptions
from broomish.means.scales import Scale
from broomish.text.numerals import as_character, format_number

_HYPOTHESES = {-1: "nonsuperiority", 0: "equivalence", 1: "noninferiority"}


def scale_notes(scale: Scale | None, stuck_on: Scale | None) -> Iterator[str]:
    """Of estimates that are not on the response's scale."""
    if stuck_on:
        yield (
            f"Note: contrasts are still on the {stuck_on.name} scale. Consider using\n"
            "      regrid() if you want contrasts of back-transformed estimates."
        )
    if scale:
        yield f"Results are given on the {scale.name} (not the response) scale."


def inference_notes(
    options: SummaryOptions, back: Scale | None, adjusted: Sequence[Multiplicity], n_groups: int
) -> Iterator[str]:
    if options.infer[0]:
        yield f"Confidence level used: {format_number(options.level)}"
        if adjusted:
            yield f"Conf-level adjustment: {_described(adjusted, n_groups, 'estimates')}"
        if back:
            yield f"Intervals are back-transformed from the {back.full_name} scale"
    if options.infer[1]:
        if adjusted:
            yield f"P value adjustment: {_described(adjusted, n_groups, 'tests')}"
        if options.delta:
            hypothesis, threshold = (
                _HYPOTHESES[int(options.side)],
                format_number(options.delta, 5),
            )
            yield f"Statistics are tests of {hypothesis} with a threshold of {threshold}"
        if options.side or options.delta:
            yield f"P values are {'right' if options.side == 1 else 'left'}-tailed"
        if back:
            yield f"Tests are performed on the {back.full_name} scale"


def _described(families: Sequence[Multiplicity], n_groups: int, things: str) -> str:
    first, method = families[0], families[0].method
    if things == "estimates" and method not in ("tukey", "sidak", "scheffe", "mvt"):
        method = "bonferroni"
    if method == "scheffe":
        ranks = {family.rank for family in families}
        return f"scheffe method with rank {'(varies)' if len(ranks) > 1 else first.rank}"
    varies = len({family.size for family in families}) > 1 or len(families) < n_groups
    if method != "tukey":
        return f"{method} method for {'varying numbers of' if varies else first.size} {things}"
    family = f"comparing a family of {as_character(first.n_means)} estimates"
    return f"tukey method for {'varying family sizes' if varies else family}"
