"""Image decoding, encoding, geometry and filters, independent of faces."""
