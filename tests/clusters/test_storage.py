"""Spark on S3, Azure, Google storage, HDFS and a scheme that only Hadoop knows. Its Python has no rights to any.

The classic driver and the Connect client are processes of their own.
"""

import bz2
import gzip
import json
import os
import shlex
import socket
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context

import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

import basketry
from basketry.cli.main import execute
from basketry.core.engines import open_engine
from basketry.core.io.listing import list_input
from basketry.core.io.locations import Location
from basketry.core.io.sinks import replacing as sink
from basketry.core.model.options import Setup
from tests.clusters.support_stores import AZURE_KEY, SECRET, every_store, names_in, refusing_store, stored_rows, upload
from tests.support.clusters import LOOPBACK, connect_server
from tests.support.pipelines import rows_of, small_shop, write_conf

DAY = ["--date", "2026-01-01"]
PAIRS = {"pairs": {"min_count": 2}}
STORES = ["s3", "azure", "google", "hdfs"]
VIEW = "viewfs://lake/view"
"""It shows the folder on HDFS."""
WHOLE_BYTES, SPLIT_BYTES = 1 << 12, 1 << 17
"""So small that modest files take the ways of large ones."""


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    with every_store(tmp_path_factory.mktemp("stores")) as addresses:
        yield addresses


@pytest.fixture(scope="module")
def without_rights():
    with refusing_store() as (environment, requests):
        yield environment
    assert not requests


@pytest.fixture(scope="module")
def settings(folders, without_rights, tmp_path_factory):
    """As arguments of spark-submit."""
    hosts = tmp_path_factory.mktemp("jvm") / "hosts"  # The JVM can find no cloud, whatever its settings say.
    central = "repo1.maven.org"
    hosts.write_text(f"{LOOPBACK} localhost {socket.gethostname()}\n{socket.gethostbyname(central)} {central}\n")
    settings = {
        "driver.extraJavaOptions": f"-Djdk.net.hosts.file={hosts}",
        "ui.enabled": "false",
        "locality.wait": 0,  # A local master never offers its cores again to a task that has waited for a better place.
        "sql.files.maxPartitionBytes": SPLIT_BYTES,
        "hadoop.fs.viewfs.mounttable.lake.link./view": folders["hdfs"],
        **{f"executorEnv.{name}": value for name, value in without_rights.items()},
    }
    return [word for name, value in settings.items() for word in ("--conf", f"spark.{name}={value}")]


@pytest.fixture(scope="module")
def classic(folders, without_rights, settings):
    with process() as call:
        call(start_session, shlex.join([*settings, "pyspark-shell"]), list(folders.values()), without_rights)
        yield call


@pytest.fixture(scope="module")
def connect(without_rights, settings, tmp_path_factory):
    with connect_server(tmp_path_factory.mktemp("connect"), *settings) as address, process() as call:
        call(start_client, address, without_rights)
        yield call


@contextmanager
def process():
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        try:
            yield lambda function, *arguments, **options: pool.submit(function, *arguments, **options).result(150)
        finally:
            for child in pool._processes.values():
                child.kill()


def start_session(arguments, paths, environment):
    from basketry.core.engines.spark.session import open_session

    os.environ["PYSPARK_SUBMIT_ARGS"] = arguments
    open_session("local[2]", None, paths)
    settle(environment)


def start_client(address, environment):
    os.environ["SPARK_REMOTE"] = address
    settle(environment)


def settle(environment):
    from basketry.core.io.filesystems import spark_readers

    spark_readers.WHOLE_BYTES = WHOLE_BYTES
    os.environ.update(environment)


def pairs_of(path, **options):
    return basketry.read(path, **options).pairs(min_count=1).to_arrow().to_pylist()


def write_pairs(path, out):
    result = basketry.read(path, items="items", engine="spark").pairs(min_count=1)
    result.write(out)
    result.write(out, overwrite=True)


def interrupt_writing(path):
    with sink.replacing(Location.of(path, open_engine(Setup(engine="spark")))) as stream:
        stream.write(bytes(sink.PART_BYTES if path.startswith("s3") else 1))
        raise ArithmeticError


@pytest.mark.parametrize("store", STORES)
def test_a_pipeline(cli, classic, folders, tmp_path, store):
    folder = folders[store]
    assert cli("run", small_shop(tmp_path, sections=PAIRS), *DAY).code == 0
    upload(tmp_path / "lake", f"{folder}/lake")
    conf = write_conf(tmp_path / "far.toml", f"{folder}/lake", f"{folder}/gold", PAIRS, date_column="day")
    assert classic(execute, ["run", str(conf), *DAY, "--engine", "spark"]) == 0
    assert stored_rows(f"{folder}/gold/pairs") == rows_of(tmp_path / "gold/pairs") != []


@pytest.mark.parametrize("store", STORES)
def test_a_file_in_and_out(classic, folders, tmp_path, store):
    folder = f"{folders[store]}/files"
    (tmp_path / "in.csv").write_text('items\n"[""tea"", ""jam""]"\n')
    upload(tmp_path, folder)
    classic(write_pairs, f"{folder}/in.csv", f"{folder}/out.parquet")
    with pytest.raises(ArithmeticError):
        classic(interrupt_writing, f"{folder}/out.parquet")
    place = Location.of(f"{folder}/out.parquet")
    with place.filesystem.open_input_file(place.path) as stream:
        assert (
            parquet.read_table(pa.BufferReader(stream.read())).to_pylist()
            == pairs_of(tmp_path / "in.csv", items="items")
            != []
        )
    assert names_in(folder) == ["in.csv", "out.parquet"]


LONG = {"basket": "receipt", "item": "sku"}
INPUTS = {"csv": LONG, "jsonl": {}, "dat": {}, "book.xlsx": LONG, "parquet": {"by": "shop"}}


@pytest.fixture(scope="module")
def inputs(folders, tmp_path_factory):
    """Of each format a small file and, where that is another way, large ones: plain and compressed."""
    folder = tmp_path_factory.mktemp("inputs")
    baskets = [[f"é{number * step % 11}" for step in (1, 2, 5)] for number in range(50_000)]

    def put(name, content):
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).write_bytes(content)

    def rows(name, count, encoding="utf-8"):
        lines = (f'{name}{n},"{n * n}\r\nnote",{item}' for n, basket in enumerate(baskets[:count]) for item in basket)
        return "\r\n".join(["receipt,note,sku", *lines]).encode(encoding)

    put("csv/small [1]%20.csv", rows("a", 5))
    put("csv/large.csv", rows("b", 6000, "utf-8-sig"))
    put("csv/large.csv.gz", gzip.compress(rows("c", 2000)))
    put("csv/large.csv.bz2", bz2.compress(rows("d", 2000)))
    put("csv/large.csv.zst", pa.compress(rows("e", 2000), "zstd", asbytes=True))
    put("csv/empty.csv", b"")
    for name, count in {"small": 5, "large": len(baskets)}.items():
        put(f"jsonl/{name}.jsonl", "\n".join(json.dumps({"items": own}) for own in baskets[:count]).encode())
        put(f"dat/{name}.dat", "\n".join(map(" ".join, baskets[:count])).encode())
        (folder / f"parquet/shop={name}").mkdir(parents=True)
        table = pa.table({"items": baskets[:count], "at": pa.array(range(count), pa.timestamp("ns"))})
        parquet.write_table(table, folder / f"parquet/shop={name}/000000_0")
    put("jsonl/array.json", json.dumps([{"items": own} for own in baskets[:20_000]], indent=1).encode())
    book = openpyxl.Workbook()
    for row in [("receipt", "sku"), (1, "é1"), (1, "é2")]:
        book.active.append(row)
    book.save(folder / "book.xlsx")
    parquet.write_table(pa.table({"item": ["é1", "é2"], "name": ["tea", "jam"]}), folder / "labels.parquet")
    put("_hidden.dat", b"a b\n")
    put("table/_delta_log/00000000000000000000.json", b"{}")
    put("table/day=1/part-0.parquet", (folder / "labels.parquet").read_bytes())
    upload(folder, f"{folders['hdfs']}/inputs")
    return folder


@pytest.mark.parametrize("name", INPUTS)
@pytest.mark.parametrize("driver", ["classic", "connect"])
def test_an_input_has_one_reading(request, inputs, driver, name):
    labels = name == "dat" and "labels.parquet"
    near = pairs_of(inputs / name, labels=(labels and inputs / labels) or None, **INPUTS[name])
    options = {"labels": (labels and f"{VIEW}/inputs/{labels}") or None, **INPUTS[name]}
    assert request.getfixturevalue(driver)(pairs_of, f"{VIEW}/inputs/{name}", engine="spark", **options) == near != []


@pytest.mark.parametrize("driver", ["classic", "connect"])
def test_what_cannot_be_read_is_refused(request, inputs, driver):
    causes = {
        f"{VIEW}/inputs/nothing": "does not exist",
        f"{VIEW}/inputs/_hidden.dat": "hidden file|no file of a known format",
        f"{VIEW}/inputs/table/day=1": "those of the Delta table",
        "nowhere://host/lake": "nowhere",
    }
    for path, cause in causes.items():
        with pytest.raises(basketry.InputError, match=cause):
            request.getfixturevalue(driver)(pairs_of, path, engine="spark")


def test_a_path_without_a_scheme_is_local_though_hdfs_is_the_default(classic, inputs):
    near = pairs_of(inputs / "dat/small.dat")
    assert classic(pairs_of, str(inputs / "dat/small.dat"), engine="spark") == near
    assert classic(pairs_of, "hdfs:///data/inputs/dat/small.dat", engine="spark") == near


def calls_to_list(path):
    engine = open_engine(Setup(engine="spark"))
    list_input(path, None, engine)
    client, calls = engine.session.sparkContext._gateway._gateway_client, []
    send = client.send_command
    client.send_command = lambda command, *more, **options: calls.append(command) or send(command, *more, **options)
    try:
        return len(list_input(path, None, engine).files), sum(not call.startswith("m\n") for call in calls)
    finally:
        del client.send_command


def test_listing_takes_no_call_for_each_file(classic, folders, tmp_path):
    calls = []
    for count in (2, 100):
        for number in range(count):
            (tmp_path / f"{number}.csv").touch()
        upload(tmp_path, f"{folders['hdfs']}/many")
        files, own = classic(calls_to_list, f"{VIEW}/many")
        assert files == count
        calls.append(own)
    assert 0 < calls[1] <= calls[0]


def visible_settings():
    session = open_engine(Setup(engine="spark")).session
    return str([session.sparkContext.getConf().getAll(), session.sql("SET").collect()])


def test_no_secret_is_among_the_settings(classic):
    shown = classic(visible_settings)
    assert "fs.azure.account.key" in shown
    assert SECRET not in shown
    assert AZURE_KEY not in shown
