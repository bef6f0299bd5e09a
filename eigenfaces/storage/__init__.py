"""The model file, and writing files without data loss."""
