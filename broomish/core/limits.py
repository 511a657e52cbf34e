"""Limits far above real use, which turn a runaway request into a quick refusal."""

from typing import NamedTuple

from broomish.core.errors import BroomishError


class Limit(NamedTuple):
    """The most that broomish allows of something, and what to do instead."""

    most: int
    unit: str
    remedy: str

    def check(self, amount: float, subject: str) -> None:
        if amount > self.most:
            raise BroomishError(
                f"{subject} exceeds the limit of {self.most:,} {self.unit}. {self.remedy}"
            )


FORMULA_LENGTH = Limit(100_000, "characters", "Write '.' for all the other columns.")
NESTING = Limit(50, "levels of nesting", "Compute the inner part as a column of the data.")
TERMS = Limit(5_000, "terms", "Cap the order of interactions, as in (a + b + c)^2.")
TERM_PRODUCTS = Limit(1_000_000, "products of terms", TERMS.remedy)
RANGE_LENGTH = Limit(10_000_000, "values", "Use a comparison, or pass a vector.")
EXTRA_ROWS = Limit(10_000, "rows more than the data has", "Apply it to a column.")
DEGREE = Limit(100, "in degree", "For a flexible curve use a spline, such as ns(x, 10).")
LEVELS = Limit(100_000, "levels", "Use fewer groups.")
WIDTH = Limit(
    5_000, "columns", "Use fewer terms, or check for an identifier that is taken as a factor."
)
MADE_UP = Limit(20_000_000, "values beyond the data's rows", "Use shorter ranges, or fewer.")
HELD = Limit(500_000_000, "numbers held at once", "Use fewer columns, or a sample of the rows.")
GRID = Limit(1_000_000, "rows", "Hold some factors at fewer levels with at=.")
COMPARISONS = Limit(200_000, "comparisons", "Compare fewer means at a time.")
SIMULATED = Limit(200, "estimates", "Use adjust='sidak' or 'tukey'.")
COMPARED = Limit(1_000, "groups", "Check for a measurement that is taken as the groups.")
RANDOM_CELLS = Limit(200_000_000, "random cells", "Use a smaller B, or fewer levels.")
TABLE_TOTAL = Limit(10_000_000, "cases", "At this size the chi-squared test is accurate.")
EXACT_RANKS = Limit(20_000_000, "steps", "Pass exact=False, which is accurate at this size.")
EXACT_SERIES = Limit(5_000, "rows", "Leave it out.")
WAYS = Limit(5, "variables", "Cluster in fewer ways.")
CELLS = Limit(10_000_000, "cells", "Check for a measurement that is taken as a factor.")
EXACT_TABLE = Limit(15_000_000, "steps", "Pass simulate_p_value=True, or use chisq_test().")
SHUFFLED = Limit(20_000_000, "values", "Use np.random.default_rng(seed).permutation().")
WEIGHED = Limit(1_000_000_000, "values times draws", "Use np.random.default_rng(seed).choice().")
CANDIDATES = Limit(40, "candidates", "Use method='forward' or 'backward', or force some in or out.")
BEST = Limit(100, "models of each size", "Keep fewer.")
REPS = Limit(1_000_000, "replicates", "A few thousand are enough for most intervals.")


CROSSED = Limit(5_000, "random effects", "Use a sample of the groups, or fewer random slopes.")
VARIANCES = Limit(100, "variances and correlations", "Use fewer random slopes, or || for |.")
PANELS = Limit(60, "panels", "Draw some of the terms or groups at a time.")
PLOTTED = Limit(300, "levels or intervals", "Draw some of them at a time.")
SMOOTHED = Limit(10_000, "rows", "Leave that out, or fit a sample of the rows.")
EXACT_TRACE = Limit(100_000, "rows", "Pass trace_hat='approximate', which is close at this size.")
EXACT_STATISTICS = Limit(2_000, "rows", "Leave statistics= at 'approximate'.")
WEIGHTED_ERRORS = Limit(2_000, "rows", SMOOTHED.remedy)
NEIGHBOURS = Limit(1_000_000_000, "weights", "Use a larger delta, or a smaller f.")
MODELS = Limit(100, "models", "For a model of each group, use tidy() or coef().")
