"""Encoding of frames to an H.264 video file."""

from fractions import Fraction
from pathlib import Path

lazy import av
lazy from av.container import OutputContainer

from eigenfaces.arrays import UInt8Array

VIDEO_OUTPUT_SUFFIXES = (".mp4", ".mkv", ".mov")
_TIME_BASE = Fraction(1, 1000)


class VideoWriter:
    """Writes a silent video. The first frame creates the file, and ``close`` completes it."""

    def __init__(self, path: Path) -> None:
        self._path, self._last_pts = path, -1
        self._container: OutputContainer | None = None

    def write_frame(self, pixels: UInt8Array, time: float) -> None:
        """Append ``(height, width, 3)`` RGB pixels with a presentation time in seconds."""
        if self._container is None:
            self._container = self._open_container(pixels.shape[1], pixels.shape[0])
        frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
        self._last_pts = max(round(time / _TIME_BASE), self._last_pts + 1)
        frame.pts, frame.time_base = self._last_pts, _TIME_BASE
        self._container.mux(self._container.streams.video[0].encode(frame))

    def close(self) -> None:
        if self._container is not None:
            self._container.mux(self._container.streams.video[0].encode())
            self._container.close()

    def _open_container(self, width: int, height: int) -> OutputContainer:
        self._path.unlink(missing_ok=True)
        container = av.open(str(self._path.absolute()), "w")
        stream = container.add_stream("h264", options={"preset": "veryfast"})
        codec = stream.codec_context
        # H.264 needs even sides.
        codec.width, codec.height = width - width % 2, height - height % 2
        codec.thread_type = "FRAME"  # Encoding then overlaps with the tracking of later frames.
        stream.time_base = codec.time_base = _TIME_BASE
        return container
