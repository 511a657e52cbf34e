"""Plots as far as a PNG, beside R's and beside matplotlib's least work."""

import io
import types

import matplotlib
from matplotlib import pyplot

import broomish as br
from benchmarks.timing import header, make_data, milliseconds, row, time_python
from benchmarks.twins import F, run_twins

SETUP = f"""
m <- lm({F}, d); a <- aov(y ~ g, d); e <- emmeans(m, "g")
drawn <- function(plotting, panels = 1) {{
  png(tempfile(), 480 * panels, 390 * panels); par(mfrow = c(panels, panels))
  force(plotting); dev.off()
}}
"""
DRAWINGS = {
    "plot(m), 2": lambda i: br.plot(i.m),
    "{plot(y ~ x1, d); abline(lm(y ~ x1, d))}": lambda i: br.abline(
        br.lm("y ~ x1", i.d), ax=br.plot("y ~ x1", i.d)
    ),
    "{qqnorm(d$y); qqline(d$y)}": lambda i: br.qqline(i.d["y"], ax=br.qqnorm(i.d["y"])),
    "qqPlot(m)": lambda i: br.qqPlot(i.m),
    "interaction.plot(d$g, d$hit, d$y)": lambda i: br.interaction_plot(
        i.d["g"], i.d["hit"], i.d["y"]
    ),
    "termplot(m, partial.resid = TRUE), 2": lambda i: br.termplot(i.m, partial_resid=True),
    "avPlots(m)": lambda i: br.avPlots(i.m),
    "residualPlots(m)": lambda i: br.residualPlots(i.m),
    "influencePlot(m)": lambda i: br.influencePlot(i.m),
    "plot(TukeyHSD(a))": lambda i: br.plot(br.TukeyHSD(i.a)),
    "print(plot(e))": lambda i: br.plot(i.e),
}


def rendered(figure):
    figure.savefig(io.BytesIO(), format="png")
    pyplot.close(figure)


def inputs(d):
    m = br.lm(F, d)
    return types.SimpleNamespace(d=d, m=m, a=br.aov("y ~ g", d), e=br.emmeans(m, "g"))


def plain_panels(x, y):
    figure, axes = pyplot.subplots(2, 2, figsize=(9.6, 7.8))
    for ax in axes.flat:
        ax.scatter(x, y)
        ax.set(title="Residuals vs Fitted", xlabel="Fitted values", ylabel="Residuals")
    return figure


def run(r, only):
    matplotlib.use("Agg")
    header(
        "The four panels of 100 rows, to a PNG",
        "plot(m), ms",
        "Four scatter plots in matplotlib",
        "Ratio",
    )
    m = br.lm(F, make_data(100, 3, levels=5))
    works = lambda: rendered(br.plot(m)), lambda: rendered(plain_panels(br.fitted(m), br.resid(m)))
    ours, plain = (min(own) for own in zip(*(map(time_python, works) for _ in range(5))))
    row(milliseconds(ours), milliseconds(plain), f"{ours.seconds / plain.seconds:.2f}")
    twins = {
        f"drawn({code})": lambda i, draw=draw: rendered(draw(i)) for code, draw in DRAWINGS.items()
    }
    run_twins(r, only, "Plots, to a PNG", twins, SETUP, inputs)
