"""The fits: one least-squares routine, and the models that are built on it."""
