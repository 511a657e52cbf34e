"""What `print` shows of tables, tests and other results that are not models."""

from __future__ import annotations

import textwrap

from broomish.diagnostics.conditions import Conditions
from broomish.diagnostics.transformations import BoxCox
from broomish.generics import render
from broomish.inference.bootstrap import Bootstrap
from broomish.inference.htests import HypothesisTest
from broomish.inference.permutation import PermutationTest
from broomish.inference.tables import AnovaTable
from broomish.models.call import call_text
from broomish.numerals import format_number, format_numbers
from broomish.printing import layout
from broomish.printing.coefficients import anova_table
from broomish.printing.p_values import format_p_values

_RELATIONS = {"two.sided": "not equal to", "less": "less than", "greater": "greater than"}


@render.register(AnovaTable)
def render_anova(x: AnovaTable) -> str:
    heading = "".join(line + "\n" for line in x.heading)
    return (heading + anova_table(x.rows, x.columns)).removesuffix("\n")


def _test_line(x: HypothesisTest) -> str:
    (p_value,) = format_p_values([x.p_value], 4)
    values = {x.statistic_name: x.statistic, **x.parameters}
    parts = [f"{name} = {format_number(value, 5)}" for name, value in values.items()]
    return ", ".join([*parts, f"p-value {'' if p_value.startswith('<') else '= '}{p_value}"])


@render.register(HypothesisTest)
def render_test(x: HypothesisTest) -> str:
    text = f"\n\t{x.method}\n\ndata:  {x.data_name}\n{textwrap.fill(_test_line(x), 71)}\n"
    if x.alternative is not None:
        subject = "correlation" if x.estimate_name == "cor" else x.estimate_name
        text += f"alternative hypothesis: true {subject} is {_RELATIONS[x.alternative]} 0\n"
    if x.conf_int is not None:
        text += f"{format_number(100 * x.conf_level)} percent confidence interval:\n"
        text += f" {' '.join(format_numbers(x.conf_int))}\n"
    if x.estimate is not None:
        estimate = layout.named_vector([x.estimate_name], [format_number(x.estimate)])
        text += f"sample estimates:\n{estimate}"
    return text


@render.register(BoxCox)
def render_boxcox(x: BoxCox) -> str:
    low, high = x.interval()
    edge = " (cut off by the range tried)" if low == x.x[0] or high == x.x[-1] else ""
    return (
        f"Box-Cox profile over {len(x.x)} powers from {x.x[0]:g} to {x.x[-1]:g}\n"
        f"Most likely lambda: {x.best:.4g}\n95% interval: {low:.2f} to {high:.2f}{edge}"
    )


@render.register(Conditions)
def render_conditions(x: Conditions) -> str:
    return "\n\n".join(
        f"{check.condition}: {check.test.method}\n  {_test_line(check.test)}\n"
        + textwrap.fill(check.sentence, layout.WIDTH, initial_indent="  ", subsequent_indent="  ")
        for check in x.checks
    )


@render.register(Bootstrap)
def render_bootstrap(x: Bootstrap) -> str:
    headings = ("Estimate", "Bias", "Std. Error", "2.5 %", "97.5 %")
    values = (x.model.estimates, x.biases, x.std_errors, *x.interval(0.95))
    columns = [(heading, format_numbers(column, 4)) for heading, column in zip(headings, values)]
    return (
        f"Case bootstrap with {len(x.draws)} resamples and percentile intervals\n\n"
        f"Call:\n{call_text(x.model.request)}\n\n{layout.matrix(x.model.design.names, columns)}"
    )


@render.register(PermutationTest)
def render_permutation_test(x: PermutationTest) -> str:
    name, reps = "t" if x.df == 1 else "F", {"permutations": len(x.draws)}
    return render_test(
        HypothesisTest("Permutation test", x.term, name, x.statistic, x.p_value, reps)
    )
