"""PCA, discriminant analysis and nearest-neighbor search on plain arrays."""
