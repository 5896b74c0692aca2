import threading
from concurrent.futures import CancelledError
from itertools import count, islice

import pytest

from textlogit.errors import InputError
from textlogit.parallel.jobs import run_jobs
from textlogit.parallel.threads import stop_if_cancelled, thread_count, thread_map, together

PATIENCE = 60  # Seconds. Only a failing test waits.


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setenv("TEXTLOGIT_THREADS", "3")


def test_jobs_stream_in_order():
    items = count()
    assert list(islice(run_jobs(pow, items, (2,)), 50)) == [2**power for power in range(50)]
    assert next(items) < 100
    assert list(run_jobs(pow, [], (2,))) == []


@pytest.mark.parametrize(("most", "threads"), [(None, 3), (9, 3), (2, 2), (1, 1)])
def test_the_number_of_threads(most, threads):
    barrier = threading.Barrier(threads, timeout=PATIENCE)
    seen = thread_map(lambda _: (barrier.wait(), threading.get_ident())[1], range(12), most)
    assert len(set(seen)) == threads


def test_an_error_arrives_and_stops_the_other_work():
    started, stopped = threading.Event(), threading.Event()

    def fail():
        started.wait(PATIENCE)
        raise InputError("refused")

    def work():
        started.set()
        try:
            while not stopped.wait(0.001):
                stop_if_cancelled()
        except CancelledError:
            stopped.set()

    with pytest.raises(InputError, match="refused"):
        together(fail, work)
    was_stopped = stopped.wait(PATIENCE)
    stopped.set()
    assert was_stopped


@pytest.mark.parametrize("value", ["0", "-1", "two", "1.5"])
def test_a_bad_thread_count_is_refused(monkeypatch, value):
    monkeypatch.setenv("TEXTLOGIT_THREADS", value)
    with pytest.raises(InputError, match="TEXTLOGIT_THREADS"):
        thread_count()
