"""The local explorer: a read-only JSON API and one static page. Needs the ``web`` extra."""
