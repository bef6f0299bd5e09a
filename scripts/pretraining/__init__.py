"""Fitting of the bundled weights."""
