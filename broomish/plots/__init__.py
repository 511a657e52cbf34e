"""Plots. The numbers of a panel are kept apart from its drawing, and matplotlib loads late."""
