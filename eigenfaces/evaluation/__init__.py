"""Evaluation on faces that took no part in training: splits, protocols and metrics."""
