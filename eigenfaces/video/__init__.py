"""Video decoding and encoding, and face tracking. Decoding needs the ``video`` extra."""
