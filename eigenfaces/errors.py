"""The exceptions that the package raises for invalid input. Their messages are shown to users."""


class EigenfacesError(ValueError):
    """An input is unusable."""


class OptionError(EigenfacesError):
    """An option's value is outside its allowed range."""


class ImageError(EigenfacesError):
    """An image is missing, damaged, too large or otherwise unusable."""


class NoFaceError(ImageError):
    """An image was decoded and contains no face."""

    def __init__(self, message: str = "no face found") -> None:
        super().__init__(message)


class EmbeddingError(EigenfacesError):
    """An embedding is malformed, or was computed with other pretrained weights."""


class CollectionError(EigenfacesError):
    """A directory, manifest or zip archive is empty, or its labels are missing or ambiguous."""


class ModelFileError(EigenfacesError):
    """A model file is missing, damaged or in another format, or must not be replaced."""


class VideoError(EigenfacesError):
    """A video file, camera or stream is unreadable or was disconnected."""
