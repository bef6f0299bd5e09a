"""Descriptors of aligned faces, and their projection into the pretrained embedding space."""
