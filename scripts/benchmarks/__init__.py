"""The accuracy and speed measurements of docs/benchmarks.md."""
