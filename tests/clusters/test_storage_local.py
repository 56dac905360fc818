"""The local engine on S3, Azure, Google storage and HDFS."""

import gc
import os

import boto3
import pytest

import basketry
from basketry.core.io.locations import Location
from basketry.core.io.sinks import replacing as sink
from basketry.core.model import stores
from tests.clusters.support_stores import (
    BUCKET,
    SECRET,
    every_store,
    names_in,
    refusing_store,
    stored_rows,
    upload,
)
from tests.support.pipelines import small_shop, tables_of, write_conf

DAY = ["--date", "2026-01-01"]
SECTIONS = {"pairs": {"min_count": 2}, "itemsets": {"min_count": 2}}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    with every_store(tmp_path_factory.mktemp("stores")) as addresses:
        yield addresses


@pytest.fixture(params=["s3", "azure", "google", "hdfs"])
def folder(request, folders):
    return folders[request.param]


def test_a_pipeline_and_its_report(cli, folder, tmp_path):
    assert cli("run", small_shop(tmp_path, sections=SECTIONS), *DAY).code == 0
    upload(tmp_path / "lake", f"{folder}/lake")
    conf = write_conf(tmp_path / "far.toml", f"{folder}/lake", f"{folder}/gold", SECTIONS, date_column="day")
    for _ in range(2):
        done = cli("run", conf, *DAY)
        assert done.code == 0, done.err
    expected = tables_of(tmp_path / "gold", SECTIONS)
    assert all(expected.values())
    assert {name: stored_rows(f"{folder}/gold/{name}") for name in SECTIONS} == expected
    assert cli("report", f"{folder}/gold", "--out", f"{folder}/report/page.html").code == 0
    assert names_in(f"{folder}/report") == ["page.html"]


def test_files_and_tables_are_written_replaced_and_read_back(folder, tmp_path):
    (tmp_path / "a.csv").write_text("receipt,sku\n1,a\n1,b\n")
    upload(tmp_path, f"{folder}/in")
    result = basketry.read(f"{folder}/in/*.csv", basket="receipt", item="sku").itemsets(min_count=1)
    for name in ("sets.csv.gz", "sets.jsonl", "sets.parquet", "table/sets"):
        path = f"{folder}/out/{name}"
        result.write(path)
        with pytest.raises(basketry.InputError, match="exists"):
            result.write(path)
        result.write(path, overwrite=True)
        pairs = basketry.read(path, items="items").pairs(min_count=1).to_arrow()
        assert pairs.select(["a", "b"]).to_pylist() == [{"a": "a", "b": "b"}]
    assert [name for name in names_in(f"{folder}/out") if "/" not in name] == [
        "sets.csv.gz",
        "sets.jsonl",
        "sets.parquet",
    ]
    with pytest.raises(basketry.InputError, match="is the input"):
        result.write(f"{folder}/in/more.csv")
    with pytest.raises(basketry.InputError, match="does not exist"):
        basketry.read(f"{folder}/nothing")


def test_a_failed_write_leaves_the_old_file(folder, monkeypatch):
    monkeypatch.setattr(sink, "PART_BYTES", 5 << 20)
    place = Location.of(f"{folder}/kept/file")
    with sink.replacing(place) as stream:
        stream.write(b"old")

    def interrupted():
        with sink.replacing(place) as stream:
            stream.write(bytes(6 << 20))
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    gc.collect()
    assert names_in(f"{folder}/kept") == ["file"]
    assert place.filesystem.open_input_stream(place.path).read() == b"old"


def test_a_file_goes_to_s3_in_parts_and_is_never_copied(folders, monkeypatch):
    """S3 limits a single upload, and a copy, to 5 GB. The tag of an object that came in parts counts them."""
    monkeypatch.setattr(sink, "PART_BYTES", 5 << 20)
    content = os.urandom(11 << 20)
    with sink.replacing(Location.of(f"s3://{BUCKET}/large")) as stream:
        for start in range(0, len(content), 1 << 20):
            stream.write(content[start : start + (1 << 20)])
    stored = boto3.Session().client("s3", endpoint_url=stores.s3_endpoint()).get_object(Bucket=BUCKET, Key="large")
    assert stored["ETag"].endswith('-3"')
    assert stored["Body"].read() == content


def test_hdfs_without_a_host_is_the_default_one(cli, folders, tmp_path):
    (tmp_path / "a.dat").write_text("a b\n")
    upload(tmp_path, f"{folders['hdfs']}/short")
    for out in ("hdfs:///short/pairs", "hdfs:/short/pairs.csv"):
        done = cli("pairs", "hdfs:///data/short", "--min-count", 1, "--out", out)
        assert done.code == 0, done.err
    assert len(stored_rows(folders["hdfs"].replace("data", "short/pairs"))) == 1
    done = cli("pairs", "hdfs:///data/short", "--min-count", 1, "--out", f"{folders['hdfs']}/short/pairs.csv")
    assert (done.code, "is the input" in done.err) == (2, True)


def test_a_table_that_deltalake_would_put_in_another_folder_is_refused(folders):
    result = basketry.read([["a", "b"]]).pairs(min_count=1)
    with pytest.raises(basketry.InputError, match="a name without ' '"):
        result.write(f"{folders['hdfs']}/odd/a b/pairs")
    result.write(f"{folders['hdfs']}/odd/a b/pairs.csv")
    assert names_in(f"{folders['hdfs']}/odd") == ["a b/pairs.csv"]


@pytest.mark.parametrize("store", ["s3", "azure", "google"])
def test_a_refusal_is_one_line_without_secrets(cli, folders, monkeypatch, store):
    with refusing_store() as (environment, requests):
        for name, value in environment.items():
            if "ENDPOINT" in name or "HOST" in name:
                monkeypatch.setenv(name, value)
        done = cli("pairs", f"{folders[store]}/lake", "--min-count", 1)
    assert requests
    assert (done.code, done.err.count("\n")) == (2, 1), done.err
    assert "cannot reach" in done.err
    assert SECRET not in done.err
    assert os.environ["AZURE_STORAGE_ACCOUNT_KEY"] not in done.err
