"""Frames laid out for reading."""
