"""Tracking of faces across video frames."""

import math
from dataclasses import dataclass, field, replace
from statistics import median
from typing import NamedTuple

from eigenfaces.arrays import FloatArray, UInt8Array, normalize_vectors
from eigenfaces.detection.detector import load_detector
from eigenfaces.detection.records import DetectionResult
from eigenfaces.features.face import Face
from eigenfaces.images.decode import DecodedImage, ImageSource, decode_image
from eigenfaces.images.geometry import SimilarityTransform
from eigenfaces.images.pyramid import Pyramid
from eigenfaces.pipeline import FacePipeline

# In seconds. Between two searches of the frame, only the tracked faces' landmarks are refitted.
_UPDATE_INTERVAL, _SEARCH_INTERVAL, _TRACK_TIMEOUT = 0.09, 0.45, 0.8
_MIN_FACE_RATIO, _MIN_FACE_SIZE = 1 / 32, 32  # Of the frame's longer side, and in pixels.
# The similarity to a track that continues it, at the same position and at any position. Adjacent
# frames are far more similar than separate photos, so a cut to another person starts a new track.
_NEARBY_SIMILARITY, _DISTANT_SIMILARITY = 0.42, 0.6
_MAX_NEARBY_OFFSET = 0.7  # In box sides.
# A shorter or weaker track is a false positive, such as a face printed on a shirt.
_MIN_SAMPLE_COUNT, _MIN_MEDIAN_LOGIT = 3, 3.5
_MAX_SAMPLE_COUNT = 24


class TrackSample(NamedTuple):
    time: float
    face: Face

    @property
    def logit(self) -> float:
        return self.face.get_detection().logit


@dataclass(eq=False)
class Track:
    """One face over time, in constant memory.

    Attributes:
        recent_embedding: The exponential moving average of its identity vectors.
        samples: The samples with the highest logits, in descending order.
        total_saliency: The sum over all samples, which grows with duration, size and centrality.
    """

    start: float
    latest: TrackSample
    recent_embedding: FloatArray
    samples: list[TrackSample] = field(default_factory=list)
    total_saliency: float = 0.0

    @property
    def transform(self) -> SimilarityTransform:
        return self.latest.face.get_detection().transform

    @property
    def is_confirmed(self) -> bool:
        logits = [sample.logit for sample in self.samples]
        return len(logits) >= _MIN_SAMPLE_COUNT and median(logits[:8]) >= _MIN_MEDIAN_LOGIT

    def add_sample(self, sample: TrackSample) -> None:
        self.latest = sample
        self.recent_embedding = normalize_vectors(
            2 * self.recent_embedding + sample.face.get_identity_vector()
        )
        self.total_saliency += sample.face.saliency
        self.samples = sorted([*self.samples, sample], key=lambda s: -s.logit)[:_MAX_SAMPLE_COUNT]

    def compute_margin(self, face: Face) -> float:
        """Return a face's similarity to this track, minus the similarity that continues it."""
        offset = abs(face.get_detection().transform.center - self.transform.center)
        is_nearby = offset < _MAX_NEARBY_OFFSET * self.transform.scale
        similarity = float(self.recent_embedding @ face.get_identity_vector())
        return similarity - (_NEARBY_SIMILARITY if is_nearby else _DISTANT_SIMILARITY)


class _FrameLocator(NamedTuple):
    """Refits the faces at their last positions, and optionally searches the frame for new ones."""

    regions: list[SimilarityTransform]
    searches_frame: bool

    def decode_source(self, source: ImageSource, min_long_side: int) -> DecodedImage:
        return decode_image(source)

    def locate_faces(self, source: ImageSource, image: DecodedImage) -> DetectionResult:
        detector, pyramid, proposals = load_detector(), Pyramid(image.pixels), []
        if self.searches_frame:
            min_size = max(_MIN_FACE_RATIO * max(pyramid.size), _MIN_FACE_SIZE)
            proposals = detector.cascade.propose_regions(pyramid, min_size, min(pyramid.size))
        return DetectionResult(
            pyramid, detector.verify_proposals(pyramid, self.regions + proposals), 1
        )


class Tracker:
    """Associates the faces of consecutive frames. ``tracks`` holds the active ones."""

    def __init__(self, pipeline: FacePipeline) -> None:
        config = pipeline.config.require_detection()
        self._pipeline = replace(pipeline, config=config, computes_embeddings=True)
        self._last_update_time = self._last_search_time = -math.inf
        self.tracks: list[Track] = []

    def needs_update(self, time: float) -> bool:
        """Return whether the frame at ``time`` should be processed. Time can also decrease."""
        return abs(time - self._last_update_time) >= _UPDATE_INTERVAL

    def process_frame(self, time: float, pixels: UInt8Array) -> list[Track]:
        """Update the tracks with a frame, and return the confirmed tracks that have ended."""
        searches_frame = abs(time - self._last_search_time) >= _SEARCH_INTERVAL
        locator = _FrameLocator([track.transform for track in self.tracks], searches_frame)
        faces = self._pipeline.extract_faces(pixels, locator)
        self._last_update_time = time
        if searches_frame:
            self._last_search_time = time
        ended = [track for track in self.tracks if abs(time - track.latest.time) > _TRACK_TIMEOUT]
        unmatched = self.tracks = [track for track in self.tracks if track not in ended]
        for face in faces:
            sample = TrackSample(time, face)
            track = max(unmatched, key=lambda track: track.compute_margin(face), default=None)
            if track is None or track.compute_margin(face) < 0:
                track = Track(time, sample, face.get_identity_vector())
                self.tracks = [*self.tracks, track]
            track.add_sample(sample)
            unmatched = [other for other in unmatched if other is not track]
        return [track for track in ended if track.is_confirmed]

    def close_tracks(self) -> list[Track]:
        """End all tracks, and return the confirmed ones."""
        ended, self.tracks = self.tracks, []
        return [track for track in ended if track.is_confirmed]
