import csv
import json
import signal
import socket
import threading
import time
from contextlib import suppress
from fractions import Fraction

import av
import pytest

import eigenfaces as ef
from eigenfaces.pipeline import FacePipeline
from eigenfaces.video.tracker import Tracker
from scripts.benchmarks import experiments
from tests.helpers import compose_photo, get_names, start_command, write_video


@pytest.fixture
def scenes(probes, impostors):
    first, second = probes.images[[0, 2]]
    return [(1, [first]), (1, [second]), (1.5, []), (1, [first, impostors.images[0]])]


def summarize_visits(visits):
    return sorted(
        (round(visit["start"]), round(visit["end"]), visit["name"] or "") for visit in visits
    )


EXPECTED_VISITS = [
    (0, 1, "synthetic-01"),
    (1, 2, "synthetic-02"),
    (4, 4, ""),
    (4, 4, "synthetic-01"),
]


@pytest.mark.parametrize("rotation", [0, 90, 180])
def test_visits_are_printed_logged_and_drawn(run_cli, model_file, scenes, rotation):
    directory = model_file.parent
    video = write_video(directory / "in.mp4", scenes, rotation=rotation)
    for force in ([], ["--force"]):
        result = run_cli(
            "watch",
            model_file,
            video,
            "--json",
            "--log",
            directory / "log.csv",
            "-o",
            directory / "out.mp4",
            *force,
        )
    assert summarize_visits(map(json.loads, result.stdout.splitlines())) == EXPECTED_VISITS
    with (directory / "log.csv").open() as log:
        assert [row["status"] for row in csv.DictReader(log)].count("match") == 6
    with av.open(directory / "out.mp4") as annotated:
        frames = list(annotated.decode(video=0))
    first = frames[10].to_ndarray(format="rgb24").astype(int)
    assert (len(frames), first.shape, frames[-1].time) == (90, (360, 480, 3), pytest.approx(4.45))
    assert (first[..., 1] - first[..., 0] > 60).sum() > 1000  # The green label of a match.


def test_times_come_from_frame_timestamps(model, probes, tmp_path):
    with av.open(str(tmp_path / "uneven.mkv"), "w") as video:
        stream = video.add_stream("h264", 30)
        stream.codec_context.width, stream.codec_context.height = 480, 360
        for tick in [*range(150, 165), *range(165, 300, 9)]:
            frame = av.VideoFrame.from_ndarray(compose_photo(probes.images[0]), "gray")
            frame.pts, frame.time_base = tick, Fraction(1, 30)
            video.mux(stream.encode(frame))
        video.mux(stream.encode())
    [visit] = ef.watch(model, tmp_path / "uneven.mkv")
    assert (visit.start, visit.end) == pytest.approx((0, 4.7), abs=0.01)


def test_videos_enroll_their_main_subject_and_identify_refers_to_watch(
    run_cli, references, probes, impostors, model_file
):
    directory = model_file.parent / "clips"
    for name, subject in (("al", 0), ("bo", 6)):
        (directory / name).mkdir(parents=True)
        impostor_scenes = [(0.5, [impostors.images[0]])]
        write_video(
            directory / name / "a.mp4",
            impostor_scenes + [(0.5, [face]) for face in references.images[subject : subject + 6]],
        )
    model = ef.train(directory)
    assert all(3 <= count <= 5 for count in model.faces.people.values())
    assert get_names(model.identify_many([*probes.images[:4:2], impostors.images[0]])) == [
        "al",
        "bo",
        None,
    ]
    assert run_cli("enroll", directory / "new", "al", directory / "al/a.mp4").status == 0
    assert ef.forget(model, "bo", [directory / "bo/a.mp4"]).faces.people.keys() == {"al"}
    for source in (directory / "al/a.mp4", directory):
        assert "eigenfaces watch" in run_cli("identify", model_file, source).stderr


def test_track_size_is_bounded(probes):
    tracker, frame = (
        Tracker(FacePipeline()),
        compose_photo(probes.images[0], size=(160, 160), heights=[120]),
    )
    for index in range(100):
        assert not tracker.process_frame(index / 10, frame)
    [track] = tracker.tracks
    assert (len(track.samples), track.latest.time) == (24, 9.9)


@pytest.fixture
def live_stream(probes, tmp_path):
    """Stream four seconds of one face over loopback in real time. Yield the URL and send times."""
    content = write_video(tmp_path / "live.ts", [(4, [probes.images[0]])]).read_bytes()
    with av.open(str(tmp_path / "live.ts")) as video:
        starts = [packet.pos for packet in video.demux() if packet.size]
    send_times = []

    def send_packets():
        with suppress(OSError), listener.accept()[0] as connection:
            for first, last in zip([0, *starts[1:]], [*starts[1:], None], strict=True):
                send_times.append(time.monotonic())
                connection.sendall(content[first:last])
                time.sleep(0.05)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        threading.Thread(target=send_packets, daemon=True).start()
        yield f"tcp://127.0.0.1:{listener.getsockname()[1]}", send_times


def test_live_source_drops_frames_and_reports_disconnection(model, live_stream):
    (address, send_times), frame_lags, visits = live_stream, [], []

    def process_slowly(frame, _):
        frame_lags.append(len(send_times) - 20 * frame.time)
        time.sleep(0.3)

    with pytest.raises(ef.EigenfacesError, match="was disconnected"):
        visits.extend(ef.watch(model, address, on_frame=process_slowly))
    assert [visit.name for visit in visits] == ["synthetic-01"]
    assert len(frame_lags) < 20
    assert max(frame_lags) < 20  # Frames: one second.


def test_interrupt_loses_no_visit(model_file, live_stream):
    process = start_command(
        "watch", model_file, live_stream[0], "--log", log := model_file.with_name("log.csv")
    )
    assert "In view: synthetic-01" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    stdout, stderr = process.communicate(timeout=20)
    assert (process.returncode, stderr, "synthetic-01" in stdout) == (0, "", True)
    assert log.read_text().splitlines()[1].startswith("match,synthetic-01,")


def test_three_subjects_are_identified_from_one_real_clip_each(data_directory):
    name_pairs = list(experiments.identify_clips())
    assert len(name_pairs) == 170
    assert [pair for pair in name_pairs if pair[0] != pair[1]] == []


def test_subject_enrolled_from_a_real_clip_matches_no_other(data_directory):
    model = ef.enroll(None, "a", [data_directory / "clips/signer-a/no.mkv"]).model
    clips = "signer-a/yes", "signer-b/thanks", "signer-d/sister"
    assert [get_names(ef.watch(model, data_directory / f"clips/{clip}.mkv")) for clip in clips] == [
        ["a"],
        [None],
        [None],
    ]
