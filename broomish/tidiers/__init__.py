"""`tidy`, `glance` and `augment` for each kind of object. They arrange; they compute nothing."""

from broomish.tidiers import grouped, models, parsnip, results, statsmodels

__all__ = ["grouped", "models", "parsnip", "results", "statsmodels"]
