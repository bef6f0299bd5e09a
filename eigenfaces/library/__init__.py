"""The photo library that ``group`` writes: its index, clustering and directories."""
