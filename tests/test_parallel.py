import os
import signal
from contextlib import ExitStack

import pytest
from distributed import Client, LocalCluster
from joblib import parallel_config
from threadpoolctl import threadpool_info, threadpool_limits

import eigenfaces as ef
from eigenfaces import parallel
from tests.helpers import compose_photo, write_images


def test_small_jobs_accumulate_until_workers_start(monkeypatch):
    monkeypatch.setattr(parallel, "_accumulated_seconds", 0)
    pids = [next(parallel.map_with_estimate(lambda _: os.getpid(), [0], 0.6)) for _ in range(3)]
    assert [pid == os.getpid() for pid in pids] == [True, True, os.cpu_count() == 1]


@pytest.fixture(params=["loky", "threading", "multiprocessing", "dask"])
def backend(request):
    with ExitStack() as stack:
        if request.param == "dask":
            cluster = LocalCluster(
                n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
            )
            stack.enter_context(Client(stack.enter_context(cluster)))
        yield stack.enter_context(parallel_config(request.param, n_jobs=2))["backend"]


def test_every_joblib_backend_gives_the_results_of_single_queries(
    backend, photo_model, probes, tmp_path, monkeypatch
):
    write_images(tmp_path, ["a.png", "b.png"], [compose_photo(face) for face in probes.images[1:3]])
    paths, dispatches, start_call = (
        [tmp_path / "a.png", tmp_path / "b.png"],
        [],
        type(backend).start_call,
    )
    monkeypatch.setattr(parallel, "_MIN_SECONDS_TO_DISPATCH", 0)
    monkeypatch.setattr(
        type(backend), "start_call", lambda self: dispatches.append(self) or start_call(self)
    )
    results = photo_model.identify_many([*paths * 8, tmp_path / "absent.png"])
    expected = [photo_model.identify(path) for path in paths]
    assert [(result.name, result.box) for result in results[:-1]] == [
        (result.name, result.box) for result in expected
    ] * 8
    assert (results[-1].status, dispatches) == ("error", [backend])


def test_killed_worker_raises_an_error_with_the_cause():
    with pytest.raises(ef.EigenfacesError, match="worker process was killed"):
        list(parallel.map_with_estimate(os._exit, [1, 1], estimated_seconds=10))


def test_blas_thread_limit_is_reentrant_and_restores_the_callers_count():
    def get_thread_count():
        return min(library["num_threads"] for library in threadpool_info())

    with threadpool_limits(2):
        with parallel.single_blas_thread:
            with parallel.single_blas_thread:
                assert get_thread_count() == 1
            assert get_thread_count() == 1
        assert get_thread_count() == 2


@pytest.mark.skipif(os.name == "nt", reason="Windows has no signal mask")
def test_sigint_during_dispatch_is_not_lost():
    def generate_items():
        signal.raise_signal(signal.SIGINT)
        yield from range(4)

    with pytest.raises(KeyboardInterrupt):
        list(parallel.map_with_estimate(abs, generate_items(), estimated_seconds=10))
