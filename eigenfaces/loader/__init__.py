"""Loading of labeled faces from directories, zip archives and manifests."""
