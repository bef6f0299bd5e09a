"""Decoding of video files, cameras and network streams."""

import io
import os
import queue
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import numpy as np
lazy import av
lazy from av.container import InputContainer

from eigenfaces.arrays import UInt8Array
from eigenfaces.errors import VideoError

type VideoSource = str | os.PathLike[str] | int | bytes

_READ_TIMEOUT_SECONDS = 5.0
_CAMERA_FORMATS = {"linux": "video4linux2", "darwin": "avfoundation", "win32": "vfwcap"}
# By default, FFmpeg analyzes several seconds of a stream before it returns a frame.
_LIVE_OPTIONS = {"analyzeduration": "300000", "flags": "low_delay"}


class Frame(NamedTuple):
    """A decoded frame, and its time in seconds since the first frame."""

    time: float
    decoded: av.VideoFrame

    def pixels(self, *, color: bool = False) -> UInt8Array:
        """Return the frame in grayscale or RGB, rotated as a player displays it."""
        pixels = self.decoded.to_ndarray(format="rgb24" if color else "gray")
        return np.ascontiguousarray(np.rot90(pixels, round(self.decoded.rotation / 90)), np.uint8)


def read_frames(source: VideoSource, stop: threading.Event | None = None) -> Iterator[Frame]:
    """Yield every frame of a file, or the latest frame of a live source on each iteration."""
    stop = stop or threading.Event()
    with _convert_errors(source):
        container = _open_container(source)
    is_live = (_get_camera_index(source) is not None or _is_url(source)) and not container.duration
    if is_live:
        frames = _read_latest_frames(container, source, stop)
    else:
        frames = _decode_frames(container, source, is_live=False)
    for frame in frames:
        if stop.is_set():
            return
        yield frame


def _open_container(source: VideoSource) -> InputContainer:
    try:
        open_input = av.open
    except ImportError as error:
        raise VideoError("video needs the video extra: pip install av") from error
    if isinstance(source, bytes):
        return open_input(io.BytesIO(source), "r")
    if (index := _get_camera_index(source)) is not None:
        device = f"/dev/video{index}" if sys.platform == "linux" else str(index)
        options = {"framerate": "30"} if sys.platform == "darwin" else {}
        return open_input(device, "r", format=_CAMERA_FORMATS.get(sys.platform), options=options)
    if _is_url(source):
        return open_input(str(source), "r", options=_LIVE_OPTIONS, timeout=_READ_TIMEOUT_SECONDS)
    # In a relative path, FFmpeg would parse a colon as the end of a protocol name.
    return open_input(os.path.abspath(str(source)), "r")  # noqa: PTH100


def _decode_frames(
    container: InputContainer, source: VideoSource, *, is_live: bool
) -> Iterator[Frame]:
    with container, _convert_errors(source):
        if not container.streams.video:
            raise VideoError("it has no video stream")
        if not is_live and re.fullmatch(r"image2|\w+_pipe", container.format.name):
            raise VideoError("it is a still image: use `eigenfaces identify` for those")
        stream, start_time = container.streams.video[0], None
        stream.codec_context.thread_type = "SLICE" if is_live else "AUTO"  # AUTO adds latency.
        for index, frame in enumerate(_decode_valid_packets(container, stream)):
            timestamp = (
                index / float(stream.guessed_rate or 25) if frame.time is None else frame.time
            )
            start_time = timestamp if start_time is None else start_time
            yield Frame(timestamp - start_time, frame)
        if start_time is None:
            raise VideoError("it has no decodable frame")


def _decode_valid_packets(
    container: InputContainer, stream: av.VideoStream
) -> Iterator[av.VideoFrame]:
    """Skip corrupt packets, which affect only the frames up to the next keyframe."""
    for packet in container.demux(stream):
        with suppress(av.InvalidDataError):
            yield from stream.decode(packet)


def _read_latest_frames(
    container: InputContainer, source: VideoSource, stop: threading.Event
) -> Iterator[Frame]:
    """Decode on a thread that never blocks, so a slow consumer drops frames instead of lagging."""
    latest: queue.Queue[Frame | VideoError] = queue.Queue(1)
    closed, prefix = threading.Event(), f"{_describe_source(source)} was disconnected"

    def decode_continuously() -> None:
        try:
            for frame in _decode_frames(container, source, is_live=True):
                if closed.is_set():
                    return
                with suppress(queue.Empty):
                    latest.get_nowait()
                latest.put(frame)
            cause = "the stream ended"
        except VideoError as error:
            cause = str(error).rpartition(": ")[2]
        with suppress(queue.Full):
            latest.put(VideoError(f"{prefix}: {cause}"), timeout=_READ_TIMEOUT_SECONDS)

    threading.Thread(target=decode_continuously, daemon=True).start()
    try:
        last_frame_time = time.monotonic()
        while not stop.is_set():
            try:
                item = latest.get(timeout=0.2)
            except queue.Empty:
                if time.monotonic() - last_frame_time > _READ_TIMEOUT_SECONDS:
                    message = f"{prefix}: no frame for {_READ_TIMEOUT_SECONDS:g} seconds"
                    raise VideoError(message) from None
                continue
            if isinstance(item, VideoError):
                raise item
            yield item
            last_frame_time = time.monotonic()
    finally:
        closed.set()


@contextmanager
def _convert_errors(source: VideoSource) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # PyAV maps FFmpeg's error codes to many exception types.
        cause = (getattr(error, "strerror", None) or str(error)).lower()
        raise VideoError(f"cannot read {_describe_source(source)}: {cause}") from error


def _get_camera_index(source: VideoSource) -> int | None:
    if isinstance(source, str) and source.isdecimal() and not os.path.exists(source):  # noqa: PTH110
        return int(source)
    return source if isinstance(source, int) else None


def _is_url(source: VideoSource) -> bool:
    return isinstance(source, str) and bool(re.match(r"[a-z][a-z0-9+]+://", source))


def _describe_source(source: VideoSource) -> str:
    """Return the source's name for messages, without the credentials in a URL."""
    if (index := _get_camera_index(source)) is not None:
        return f"camera {index}"
    return "the video" if isinstance(source, bytes) else re.sub(r"://[^/]*@", "://", str(source))
