"""Object stores, against a real MinIO server on 127.0.0.1."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from urllib.request import ProxyHandler, build_opener

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import fs

pytestmark = pytest.mark.slow
KEY, SECRET, REGION = "dummy-key", "dummy-secret", "us-east-1"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Yield the server's file system, and the environment that leads a command to it and nowhere else."""
    if not (minio := shutil.which("minio")):
        pytest.skip("needs MinIO's server on the PATH, such as conda-forge's minio-server")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{free.getsockname()[1]}"
    home = tmp_path_factory.mktemp("minio")
    own = {"MINIO_ROOT_USER": KEY, "MINIO_ROOT_PASSWORD": SECRET, "MINIO_BROWSER": "off", "MINIO_UPDATE": "off"}
    variables = {
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_REGION": REGION,
        "AWS_DEFAULT_REGION": REGION,
        "AWS_ENDPOINT_URL": f"http://{address}",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
    }
    command = [minio, "server", "--quiet", "--address", address, home / "data"]
    with subprocess.Popen(command, env=own | {"HOME": str(home)}) as process, pytest.MonkeyPatch.context() as patch:
        try:
            for name in [name for name in os.environ if name.startswith("AWS_")]:
                patch.delenv(name)
            for name, value in variables.items():
                patch.setenv(name, value)
            wait_for(process, f"http://{address}/minio/health/cluster")
            options = {"access_key": KEY, "secret_key": SECRET, "region": REGION, "allow_bucket_creation": True}
            store = fs.S3FileSystem(endpoint_override=address, scheme="http", **options)
            store.create_dir("corpus")
            yield store
        finally:
            process.kill()


def wait_for(process, url):
    for _ in range(1200):
        assert process.poll() is None
        with suppress(OSError), build_opener(ProxyHandler({})).open(url, timeout=5):
            return
        time.sleep(0.05)
    pytest.fail("MinIO did not start")


def put(store, path, data):
    with store.open_output_stream(path) as file:
        file.write(data)


def get(store, path):
    with store.open_input_stream(str(path)) as file:
        return file.read()


def test_a_corpus_in_a_store_gives_the_local_outputs_and_goes_on(server, folder, command, make_texts):
    texts, local = make_texts(50, seed=3)[0], fs.LocalFileSystem()
    lines = [json.dumps({"text": text}).encode() + b"\n" for text in texts]
    names = ["a.jsonl.zst", "sub dir/b%20é.jsonl.gz", "c.csv", "d.parquet"]
    (folder / "in/sub dir").mkdir(parents=True)
    for store, root in (server, "corpus/in"), (local, folder / "in"):
        for name in names[:2]:
            put(store, f"{root}/{name}", b"".join(lines))
        put(store, f"{root}/c.csv", (folder / "table.csv").read_bytes())
        pq.write_table(pa.table({"text": texts}), f"{root}/d.parquet", filesystem=store)
    put(server, "corpus/model", (folder / "model").read_bytes())
    remote = "predict", "s3://corpus/model", "s3://corpus/in/", "-o", "s3://corpus/out/"
    command("predict", "model", "in", "-o", "out/")
    command(*remote)
    for name in names:
        assert get(server, f"corpus/out/{name}") == get(local, folder / "out" / name)
    put(server, f"corpus/in/{names[0]}", b"".join(reversed(lines)))
    assert "finished 3 of 4" in command(*remote).stderr
    expected = get(local, folder / "out" / names[0]).splitlines()[::-1]
    assert get(server, f"corpus/out/{names[0]}").splitlines() == expected
    assert "another --top" in command(*remote, "--top", "2", status=1).stderr
    command("predict", "model", "s3://corpus/in/c.csv", "-o", "s3://corpus/one.csv.gz")
    assert get(server, "corpus/one.csv.gz") == (folder / "out/c.csv").read_bytes()


def test_dask_workers_read_and_write_a_store_and_a_stopped_run_goes_on(server, folder, command, make_texts):
    distributed = pytest.importorskip("distributed", reason="needs the dask extra")
    (folder / "in").mkdir()
    for seed, name in enumerate("abc"):
        lines = "".join(json.dumps({"text": text}) + "\n" for text in make_texts(50, seed=seed)[0]).encode()
        (folder / f"in/{name}.jsonl").write_bytes(lines)
        put(server, f"corpus/spread/{name}.jsonl", lines + (b"oops\n" if name == "c" else b""))
    keep = "--keep", "class 01>=0.5"
    command("predict", "model", "in", "-o", "out/", *keep)
    remote = "predict", "model", "s3://corpus/spread/", "-o", "s3://corpus/kept/", *keep
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        env = {"DASK_SCHEDULER_ADDRESS": cluster.scheduler_address}
        assert "s3://corpus/spread/c.jsonl, row 51" in command(*remote, env=env, status=1).stderr
        said = command(*remote, "--skip-bad-rows", env=env).stderr
        assert cluster.scheduler.n_tasks >= 4
    assert "finished 2 of 3" in said and "Skipped 1 bad row" in said
    for name in "abc":
        assert get(server, f"corpus/kept/{name}.jsonl") == (folder / f"out/{name}.jsonl").read_bytes() != b""


def test_faults_are_named_and_leave_no_half_object(server, refused):
    put(server, "corpus/bad/a.jsonl", b'{"text": "a"}\noops\n')
    assert "s3://corpus/bad/a.jsonl, row 2" in refused("predict", "model", "s3://corpus/bad", "-o", "s3://corpus/o/")
    assert server.get_file_info("corpus/o/a.jsonl").type == fs.FileType.NotFound
    assert "would replace" in refused("predict", "model", "s3://corpus/bad", "-o", "s3://corpus/bad/")
    assert "does not exist" in refused("predict", "model", "s3://corpus/absent.csv")
    assert "s3://absent/" in refused("predict", "model", "table.csv", "-o", "s3://absent/out/")
    wrong = {"AWS_SECRET_ACCESS_KEY": "another-dummy"}
    assert "credentials" in refused("predict", "model", "s3://corpus/bad", "-o", "out/", env=wrong)
