"""`tidy`, `glance` and `augment`. They arrange what a model gives, and compute nothing."""
