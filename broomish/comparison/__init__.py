"""Analysis of variance and deviance, and the selection of terms."""
