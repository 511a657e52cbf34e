"""Robust linear models."""
