"""Embedders, matching against the references, and the decision between a name and unknown."""
