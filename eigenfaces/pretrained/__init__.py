"""The bundled weights, fitted once to a pretraining set."""
