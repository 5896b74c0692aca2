"""Real schedulers and worker processes, all on 127.0.0.1."""

import os
import pickle
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import textlogit
from textlogit import InputError, TextClassifier
from textlogit.features.splits import featurize
from textlogit.parallel.jobs import job_slots, run_jobs
from textlogit.parallel.threads import thread_map
from textlogit.settings.params import KINDS, Params, Train
from textlogit.training.grid import train_grid
from textlogit.training.sweep import SweepSettings

pytestmark = pytest.mark.slow
distributed = pytest.importorskip("distributed", reason="needs the dask extra")
dask = pytest.importorskip("dask", reason="needs the dask extra")
PACKAGE = Path(textlogit.__file__).parent
LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


def wait_until(condition):
    for _ in range(2400):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("waited for two minutes")


class Cluster:
    def __init__(self, folder):
        self.processes, file = [], folder / "scheduler.json"
        self.scheduler = self.start("-m", "dask", "scheduler", "--port", "0", "--scheduler-file", file, folder=folder)
        wait_until(file.exists)
        self.client = distributed.Client(scheduler_file=file, set_as_default=False)
        self.address = self.client.scheduler.address

    def start(self, *arguments, folder, **variables):
        options = {"cwd": folder, "env": os.environ | variables, "stderr": subprocess.DEVNULL}
        self.processes.append(subprocess.Popen([sys.executable, *arguments, *LOOPBACK], **options))
        return self.processes[-1]

    def add_workers(self, number=1, threads=1, folder=PACKAGE.parent):
        """Workers import from their folder first. Like many real ones, they have the scheduler's variable."""
        known = set(self.client.nthreads())
        arguments = "-m", "dask", "worker", "--no-nanny", "--nthreads", str(threads)
        started = [self.start(*arguments, folder=folder, DASK_SCHEDULER_ADDRESS=self.address) for _ in range(number)]
        wait_until(lambda: len(set(self.client.nthreads()) - known) == number)
        return started

    def jobs_seen(self):
        return self.client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)

    def is_clean(self):
        held = self.client.run_on_scheduler(
            lambda dask_scheduler: [*dask_scheduler.plugins, *dask_scheduler.worker_plugins]
        )
        return "textlogit" not in str([held, self.client.run(lambda dask_worker: list(dask_worker.plugins))])

    @contextmanager
    def in_use(self):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("DASK_SCHEDULER_ADDRESS", self.address)
            yield

    def end(self, *processes):
        for process in processes:
            process.kill()
            process.wait()

    def close(self):
        self.client.close()
        self.end(*self.processes)


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("pair"))
    try:
        cluster.add_workers(2)
        yield cluster
    finally:
        cluster.close()


@pytest.fixture
def bare(tmp_path):
    """A scheduler in use, with no workers yet. It cannot import textlogit."""
    (tmp_path / "textlogit.py").write_text("raise ModuleNotFoundError('No module named textlogit')")
    cluster = Cluster(tmp_path)
    with cluster.in_use():
        yield cluster
    cluster.close()


def test_the_grid_is_the_local_one_and_needs_no_other_kernel(pair, make_dataset):
    splits = featurize(make_dataset(), KINDS["relevance"], Params())[1]
    train = Train(learning_rates=(0.1, 1.0, 100.0), l2=(0.0, 0.01), epochs=2)
    settings = SweepSettings("relevance", train, 0, with_curves=True, keep_outputs=False)

    def grid():
        results = train_grid(splits, KINDS["relevance"], settings)
        return [
            (repr(replace(r, validation_predictions=None)), r.diverged or r.validation_predictions.to_lists())
            for r in results
        ]

    def signatures():
        from textlogit.kernels import descent, losses, optimizers, products

        loop = descent.descent_kernel(losses.squared_hinge, optimizers.adagrad_score, optimizers.adagrad_step)
        kernels = loop, descent.loss_kernel(losses.squared_hinge), products.dense_product
        return {str(signature) for kernel in kernels for signature in kernel.signatures}

    expected, before = grid(), pair.jobs_seen()
    with pair.in_use():
        assert job_slots() == 2
        assert grid() == expected
    assert pair.jobs_seen() > before
    assert set() < set().union(*pair.client.run(signatures).values()) <= signatures()


@pytest.mark.parametrize("encoder", [None, "Xenova/all-MiniLM-L6-v2"])
def test_the_model_has_the_local_bytes(pair, tmp_path, request, encoder):
    if encoder:
        request.getfixturevalue("minilm")
    foods = "apple bread cheese rice soup cake pasta bean carrot onion grape lemon honey butter pie salad"
    animals = "dog cat horse cow lion tiger bear wolf fox deer mouse zebra otter monkey camel whale"
    texts, labels = [f"the {word}" for word in f"{foods} {animals}".split()], ["food"] * 16 + ["animal"] * 16
    local, before = TextClassifier(encoder=encoder).fit(texts, labels), pair.jobs_seen()
    local.save(tmp_path / "local")
    with pair.in_use():
        remote = TextClassifier(encoder=encoder).fit(texts, labels)
        fitted = pair.jobs_seen()
        chances = remote.predict_proba(texts)
    remote.save(tmp_path / "remote")
    assert (tmp_path / "remote").read_bytes() == (tmp_path / "local").read_bytes()
    np.testing.assert_array_equal(chances, local.predict_proba(texts))
    assert not encoder or remote.model_.scorer.encoder.int8
    assert fitted > before and (pair.jobs_seen() > fitted) == bool(encoder)


def test_predict_over_a_folder(pair, tmp_path, make_texts):
    (tmp_path / "parts").mkdir()
    for part in range(3):
        pq.write_table(
            pa.table({"text": [*make_texts(40, seed=part)[0], None]}), tmp_path / "parts" / f"{part}.parquet"
        )
    TextClassifier().fit(*make_texts()).save(tmp_path / "model")
    command, before = (
        [sys.executable, "-m", "textlogit", "predict", tmp_path / "model", tmp_path / "parts"],
        pair.jobs_seen(),
    )
    subprocess.run([*command, "-o", tmp_path / "local.csv"], check=True)
    with pair.in_use():
        done = subprocess.run([*command, "-o", tmp_path / "remote.csv"], check=True, capture_output=True)
    assert (tmp_path / "remote.csv").read_bytes() == (tmp_path / "local.csv").read_bytes()
    assert pair.jobs_seen() > before and b"Traceback" not in done.stderr


def test_jobs_stream_and_each_worker_gets_the_shared_data_once_and_drops_it(pair):
    def job(seen, item):
        seen.append(item)
        time.sleep(0.01)
        return item, os.getpid(), len(seen)

    items = count()
    with pair.in_use():
        results = list(islice(run_jobs(job, items, ([],)), 40))
    assert [item for item, _, _ in results] == list(range(40)) and next(items) < 60
    assert len({worker for _, worker, _ in results} - {os.getpid()}) == 2
    assert len({(worker, seen) for _, worker, seen in results}) == 40
    wait_until(lambda: not any(pair.client.run(lambda dask_worker: len(dask_worker.data)).values()))
    wait_until(pair.is_clean)


def test_a_killed_caller_leaves_nothing_on_the_cluster(pair):
    program = (
        "from textlogit.parallel.jobs import *; jobs = run_jobs(abs, range(99)); print(next(jobs), flush=True); input()"
    )
    with (
        pair.in_use(),
        subprocess.Popen([sys.executable, "-c", program], cwd=PACKAGE.parent, stdin=-1, stdout=-1) as caller,
    ):
        assert caller.stdout.readline() == b"0\n" and not pair.is_clean()
        caller.kill()
    wait_until(pair.is_clean)


def test_arrays_arrive_as_they_left_and_a_slice_without_its_table(pair):
    arrays = [np.zeros(3, np.uint8), np.zeros(10**6), np.frombuffer(bytes(80))]
    table = pa.table({"text": ["some words"] * 100_000}).slice(5, 10)

    def job(arrays, item):
        return [(array.flags.writeable, array.flags.aligned) for array in arrays], len(pickle.dumps(item)), item

    with pair.in_use():
        [(flags, size, returned)] = run_jobs(job, [table], (arrays,))
    assert flags == [(True, True), (True, True), (False, True)]
    assert size < 2000 and returned == table


def test_a_job_stays_in_its_thread(pair):
    def job(_):
        inner = [mapper(lambda _: threading.get_ident(), range(4)) for mapper in (run_jobs, thread_map)]
        return job_slots(), {*inner[0], *inner[1]} == {threading.get_ident()}

    with pair.in_use():
        assert list(run_jobs(job, range(4))) == [(1, True)] * 4


@pytest.mark.parametrize("kind", [InputError, TimeoutError])
def test_a_jobs_error_arrives_as_it_is(pair, kind):
    def job(item):
        raise kind(f"row {item} is bad")

    with pair.in_use(), pytest.raises(kind, match=r"\Arow 0 is bad\Z"):
        list(run_jobs(job, range(3)))


def test_workers_may_end_and_join_in_mid_run(bare):
    def job(offset, item):
        time.sleep(0.02)
        return offset + item, os.getpid()

    first, second = bare.add_workers(2)
    stream = run_jobs(job, range(60), (100,))
    results = list(islice(stream, 10))
    bare.end(first)
    results += islice(stream, 10)
    [third] = bare.add_workers()
    bare.end(second)  # No worker that had the shared data is left.
    results += stream
    assert [value for value, _ in results] == list(range(100, 160))
    assert results[-1][1] == third.pid


def test_workers_read_and_write_their_own_shards_and_one_may_be_lost(bare, tmp_path, make_texts):
    [lost] = bare.add_workers()
    TextClassifier().fit(*make_texts()).save(tmp_path / "model")
    (tmp_path / "in").mkdir()
    for part in range(4):
        lines = "".join(f'{{"text": "{text}"}}\n' for text in make_texts(50, seed=part)[0])
        (tmp_path / "in" / f"{part}.jsonl").write_text(lines * 1000, encoding="utf-8")
    # Python's audit hook reports each shard that the caller opens.
    program = (
        "import sys; from textlogit.__main__ import main; "
        "sys.addaudithook(lambda event, own: event == 'open' and str(own[0]).endswith('.jsonl') and print(own[0]))"
        "; main()"
    )
    command = [sys.executable, "-c", program, "predict", "model", "in", "--keep", "class 00>=0.5", "-o"]
    options = {"cwd": tmp_path, "stdout": subprocess.PIPE}
    (tmp_path / "textlogit.py").unlink()  # The scheduler has started without the package, and the caller needs it.
    local = subprocess.run([*command, "local/"], env=os.environ | {"DASK_SCHEDULER_ADDRESS": ""}, check=True, **options)
    bare.processes.append(caller := subprocess.Popen([*command, "remote/"], **options))
    while not list(tmp_path.glob("remote/.partial-*")):
        assert caller.poll() is None
        time.sleep(0.002)
    bare.end(lost)
    bare.add_workers(2)
    assert caller.communicate(timeout=120)[0] == b"" and caller.returncode == 0 and b"0.jsonl" in local.stdout
    outputs = [
        {path.name: path.read_bytes() for path in (tmp_path / own).glob("*.jsonl")} for own in ("local", "remote")
    ]
    assert outputs[0] == outputs[1] and len(outputs[0]) == 4


def test_a_worker_runs_no_more_at_once_than_asked_and_a_lost_cluster_is_an_error(bare):
    def job(running, item):
        running.append(item)
        time.sleep(0.03)
        others = len(running) - 1
        running.remove(item)
        return others

    bare.add_workers(threads=3)
    assert set(run_jobs(job, range(9), ([],), most=1)) == {0}
    stream = run_jobs(job, count(), ([],))
    assert next(stream) < 3
    bare.end(bare.scheduler)
    with pytest.raises(InputError, match="scheduler stopped"):
        list(stream)


def test_a_worker_may_leave_just_before_it_is_sent_the_data(bare, monkeypatch):
    leaving, staying = bare.add_workers(2)
    register = distributed.Client.register_plugin

    def late_register(client, plugin, *arguments):
        if isinstance(plugin, distributed.WorkerPlugin) and leaving.poll() is None:
            leaving.send_signal(signal.SIGSTOP)  # So it ends while the scheduler waits for its answer.
            threading.Timer(0.5, leaving.kill).start()
        return register(client, plugin, *arguments)

    monkeypatch.setattr(distributed.Client, "register_plugin", late_register)
    assert list(run_jobs(lambda _: os.getpid(), range(4))) == [staying.pid] * 4


def test_an_adaptive_cluster_starts_a_worker_for_the_jobs(monkeypatch, make_texts):
    texts, labels = make_texts()
    expected = TextClassifier().fit(texts, labels).predict_proba(texts)
    addresses = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, threads_per_worker=1, **addresses) as cluster:
        cluster.adapt(minimum=0, maximum=2, interval="100ms")
        monkeypatch.setenv("DASK_SCHEDULER_ADDRESS", cluster.scheduler_address)
        assert job_slots() == 1 and not cluster.workers
        np.testing.assert_array_equal(TextClassifier().fit(texts, labels).predict_proba(texts), expected)
        assert cluster.scheduler.n_tasks > 0
        wait_until(lambda: not cluster.scheduler.workers)  # It shrinks to nothing between two stages.
        assert list(run_jobs(abs, [-1, -2])) == [1, 2]


def test_a_wait_for_a_worker_is_announced_and_ends_when_one_joins(bare):
    program = (
        "from textlogit.parallel import cluster, jobs; cluster.PATIENCE = 2; print(*jobs.run_jobs(abs, range(-9, 0)))"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    bare.processes.append(process := subprocess.Popen([sys.executable, "-c", program], cwd=PACKAGE.parent, **pipes))
    assert process.stderr.readline().startswith("Waiting for a Dask worker")
    bare.add_workers()
    assert process.communicate(timeout=120) == ("9 8 7 6 5 4 3 2 1\n", "")


def test_a_scheduler_may_limit_the_wait_for_a_worker(tmp_path, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__NO_WORKERS_TIMEOUT", "1s")
    with closing(Cluster(tmp_path)) as cluster, cluster.in_use(), pytest.raises(InputError, match="has no workers"):
        list(run_jobs(abs, [1]))


def test_tls_works_with_certificates_and_each_mistake_is_named(tmp_path, monkeypatch):
    def settings(name, security):
        (cert := tmp_path / f"{name}.crt").write_text(security.tls_client_cert)
        (key := tmp_path / f"{name}.key").write_text(security.tls_client_key)
        return {"ca-file": str(cert), "client.cert": str(cert), "client.key": str(key)}

    def run(tls):
        with dask.config.set({f"distributed.comm.tls.{name}": value for name, value in tls.items()}):
            return list(run_jobs(abs, [-1]))

    security = distributed.Security.temporary()
    right, foreign = settings("right", security), settings("foreign", distributed.Security.temporary())
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tls://", "security": security}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:
        monkeypatch.setenv("DASK_SCHEDULER_ADDRESS", cluster.scheduler_address)
        assert run(right) == [1]
        for tls, cause in [({}, "needs certificates"), (right | {"ca-file": "absent"}, "No such file"), (foreign, "")]:
            with pytest.raises(InputError, match=rf"\Acannot reach .*{cause}.*client\.cert.*\Z"):
                run(tls)


def test_a_plain_address_is_refused_where_dask_requires_encryption(bare):
    with dask.config.set({"distributed.comm.require-encryption": True}), pytest.raises(InputError, match="encryption"):
        job_slots()


def test_unfit_workers_are_refused(bare, tmp_path):
    for name in "edited", "library":
        shutil.copytree(PACKAGE, tmp_path / name / "textlogit")
    with (tmp_path / "edited" / "textlogit" / "limits.py").open("a") as file:
        file.write("MAX_CLASSES = 3\n")
    (tmp_path / "library" / "numba-0.1.dist-info").mkdir()
    (tmp_path / "library" / "numba-0.1.dist-info" / "METADATA").write_text("Name: numba\nVersion: 0.1\n")
    for folder, message in [(".", "cannot import"), ("edited", "has textlogit source"), ("library", "has numba 0.1,")]:
        [worker] = bare.add_workers(folder=tmp_path / folder)
        with pytest.raises(InputError, match=rf"worker tcp://127\.0\.0\.1:\d+ {message}.*restart the worker\Z"):
            list(run_jobs(abs, [1]))
        bare.end(worker)
        wait_until(lambda: not bare.client.nthreads())


@pytest.mark.parametrize("scheme", ["tcp", "typo"])
def test_an_unreachable_scheduler_is_named(monkeypatch, scheme):
    monkeypatch.setattr("textlogit.parallel.cluster.PATIENCE", 1)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        monkeypatch.setenv("DASK_SCHEDULER_ADDRESS", address := f"{scheme}://127.0.0.1:{reserved.getsockname()[1]}")
        with pytest.raises(InputError, match=f"cannot reach a Dask scheduler at {address}"):
            TextClassifier().fit(["a", "b"], [0, 1])


def test_a_missing_extra_gives_its_install_command(pair, monkeypatch):
    with pair.in_use(), monkeypatch.context() as patch, pytest.raises(InputError, match='pip install "distributed'):
        patch.setitem(sys.modules, "distributed", None)
        run_jobs(abs, [1])
