"""Identification of the people in a video, reported as visits."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from threading import Event
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

from eigenfaces.arrays import normalize_vectors
from eigenfaces.errors import EigenfacesError, VideoError
from eigenfaces.features.face import stack_identity_vectors
from eigenfaces.images.geometry import Box
from eigenfaces.model import Model
from eigenfaces.recognizer.decision import Threshold, validate_threshold
from eigenfaces.video.reader import Frame, VideoSource, read_frames
from eigenfaces.video.tracker import Track, Tracker

_VISIBILITY_SECONDS = 0.25  # A track counts as visible for this long after its latest sample.
_REIDENTIFICATION_SECONDS = 0.4  # The interval at which an ongoing visit's name is updated.
# The thresholds are calibrated for single images. A mean has less noise, which raises its impostor
# similarities, so it is shortened by this factor.
_MEAN_EMBEDDING_GAIN = 0.84


class Visit(NamedTuple):
    """The identification of one track. Times are in seconds since the first frame.

    Attributes:
        box: The face's latest position.
    """

    status: Literal["match", "unknown"]
    name: str | None
    start: float
    end: float
    distance: float
    threshold: float | None
    box: Box | None


type FrameCallback = Callable[[Frame, list[Visit]], None]


def watch(
    model: Model,
    source: VideoSource,
    *,
    threshold: Threshold = "auto",
    stop: Event | None = None,
    on_frame: FrameCallback | None = None,
) -> Iterator[Visit]:
    """Yield each visit when it ends, from a file, a camera's index or a stream's URL.

    The ongoing visits are also yielded when ``stop`` is set, on Ctrl-C, and before the error for a
    disconnected source. ``on_frame`` receives each frame with the visits that are visible in it.
    """
    validate_threshold(threshold)
    if not model.faces.preprocessing.has_faces:
        raise EigenfacesError("watch tracks faces, and this model's images are not faces")
    tracker = Tracker(model.pipeline)
    cached_visits: WeakKeyDictionary[Track, Visit] = WeakKeyDictionary()

    def get_ongoing_visit(track: Track) -> Visit:
        visit = cached_visits.get(track)
        if visit is None or track.latest.time - visit.end >= _REIDENTIFICATION_SECONDS:
            visit = cached_visits[track] = identify_track(model, track, threshold)
        return visit._replace(end=track.latest.time, box=track.latest.face.box)

    interruption: BaseException | None = None
    try:
        for frame in read_frames(source, stop):
            if tracker.needs_update(frame.time):
                for track in tracker.process_frame(frame.time, frame.pixels()):
                    yield identify_track(model, track, threshold)
            if on_frame:
                visits = [
                    get_ongoing_visit(track)
                    for track in tracker.tracks
                    if track.is_confirmed and frame.time - track.latest.time < _VISIBILITY_SECONDS
                ]
                on_frame(frame, visits)
    except (KeyboardInterrupt, VideoError) as error:
        interruption = error
    for track in tracker.close_tracks():
        yield identify_track(model, track, threshold)
    if interruption:
        raise interruption


def identify_track(model: Model, track: Track, threshold: Threshold) -> Visit:
    """Identify a track by its mean embedding and its median result, which ignore outlier frames."""
    faces = [sample.face for sample in track.samples]
    mean = _MEAN_EMBEDDING_GAIN * normalize_vectors(stack_identity_vectors(faces).mean(axis=0))
    probes = [replace(face, identity_vector=mean) for face in faces]
    results = model.identify_faces(probes, threshold=threshold)
    [(majority, _)] = Counter(result.candidates[0].name for result in results).most_common(1)
    supporting = [result for result in results if result.candidates[0].name == majority]
    supporting.sort(key=lambda result: result.distance or 0)
    median = supporting[min(len(results) // 2, len(supporting) - 1)]
    return Visit(
        "match" if median.name else "unknown",
        median.name,
        round(track.start, 3),
        round(track.latest.time, 3),
        median.distance or 0,
        median.threshold,
        track.latest.face.box,
    )
