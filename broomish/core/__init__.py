"""Errors, argument checks, limits and the generic verbs."""
