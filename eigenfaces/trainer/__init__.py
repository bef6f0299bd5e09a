"""Training, enrollment, calibration and auditing of models, and upgrading of stored ones."""
