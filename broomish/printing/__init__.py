"""R's printouts, character for character."""

from broomish.printing import frames, models, results, summaries

__all__ = ["frames", "models", "results", "summaries"]
