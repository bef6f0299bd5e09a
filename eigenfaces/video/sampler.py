"""Selection of a few diverse faces from a video, for enrollment."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from eigenfaces.detection.locators import PROMINENT_FACES
from eigenfaces.features.face import Face, stack_identity_vectors
from eigenfaces.pipeline import FacePipeline
from eigenfaces.video.reader import VideoSource, read_frames
from eigenfaces.video.tracker import Track, Tracker, TrackSample

_MAX_SECONDS = 60
_SAMPLE_COUNT = 5
_SAME_SUBJECT_SIMILARITY = 0.5  # Between two tracks of one video.


class VideoSample(NamedTuple):
    """The equivalent of one photo: the main subject at ``time``, then any other prominent ones."""

    time: float
    faces: list[Face]


def sample_video(source: VideoSource, pipeline: FacePipeline) -> list[VideoSample]:
    """Return up to five samples. Each face's saliency is its subject's total over the video."""
    subjects = [
        (sum(track.total_saliency for track in tracks), tracks)
        for tracks in _group_by_subject(extract_tracks(source, pipeline))
    ]
    subjects.sort(key=lambda subject: -subject[0])
    selections = [
        (saliency, _select_diverse_samples(tracks))
        for saliency, tracks in subjects
        if saliency >= PROMINENT_FACES.min_relative_size * subjects[0][0]
    ]
    return [
        VideoSample(
            main_sample.time,
            [
                replace(samples[index % len(samples)].face, saliency=saliency)
                for saliency, samples in selections
            ],
        )
        for index, main_sample in enumerate(selections[0][1] if selections else [])
    ]


def extract_tracks(source: VideoSource, pipeline: FacePipeline) -> list[Track]:
    """Return the confirmed tracks in the first minute of a video."""
    tracker, tracks = Tracker(pipeline), []
    for frame in takewhile(lambda frame: frame.time < _MAX_SECONDS, read_frames(source)):
        if tracker.needs_update(frame.time):
            tracks += tracker.process_frame(frame.time, frame.pixels())
    return tracks + tracker.close_tracks()


def _group_by_subject(tracks: Iterable[Track]) -> list[list[Track]]:
    """Group the tracks of each subject, who may have left the frame and returned."""
    groups: list[list[Track]] = []
    for track in tracks:
        for group in groups:
            similarity = max(other.recent_embedding @ track.recent_embedding for other in group)
            if similarity >= _SAME_SUBJECT_SIMILARITY:
                group.append(track)
                break
        else:
            groups.append([track])
    return groups


def _select_diverse_samples(tracks: Iterable[Track]) -> list[TrackSample]:
    """Farthest-point sampling among the half of the samples that has the higher logits."""
    samples = sorted([*track.samples for track in tracks], key=lambda sample: -sample.logit)
    samples = samples[: max(len(samples) // 2, _SAMPLE_COUNT)]
    embeddings, selected = stack_identity_vectors([sample.face for sample in samples]), [0]
    while len(selected) < min(_SAMPLE_COUNT, len(samples)):
        selected.append(int((embeddings @ embeddings[selected].T).max(axis=1).argmin()))
    return sorted((samples[index] for index in set(selected)), key=lambda sample: sample.time)
