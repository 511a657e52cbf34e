"""Plots. The numbers of a panel are kept apart from its drawing, and matplotlib loads late."""

from broomish.plots import diagnostic, teaching

__all__ = ["diagnostic", "teaching"]
