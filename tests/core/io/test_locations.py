"""Addresses, and what each client is told of the stores. Nothing here reaches one."""

import os
import pickle
from types import SimpleNamespace

import pytest

from basketry import InputError
from basketry.core.engines.spark.connectors import connectors
from basketry.core.io.locations import Location
from basketry.core.io.sinks.targets import place_for

AZURE = "abfss://shop@acme.dfs.core.windows.net"


@pytest.fixture(autouse=True)
def _no_stores(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith(("AWS_", "AZURE_", "STORAGE_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))


@pytest.mark.parametrize(
    ("text", "uri", "for_hadoop"),
    [
        ("s3a://shop/a b/", "s3://shop/a b", "s3a://shop/a b"),
        ("gs://shop", "gs://shop", "gs://shop/"),
        (f"{AZURE}/a//b", f"{AZURE}/a/b", f"{AZURE}/a/b"),
        (f"{AZURE}/", AZURE, f"{AZURE}/"),
        ("hdfs://name:8020", "hdfs://name:8020/", "hdfs://name:8020/"),
        ("dbfs:/a", "dbfs:///a", "dbfs:///a"),
        ("wasbs://shop@acme.blob.core.windows.net/a",) * 3,
    ],
)
def test_an_address_keeps_its_meaning(text, uri, for_hadoop):
    place = Location.of(text)
    assert (place.uri, place.root.uri_of(place.path)) == (uri, for_hadoop)
    assert (place / "x").uri == f"{uri.rstrip('/')}/x"
    assert place.root.path_of(f"{for_hadoop.rstrip('/')}/x", place.path) == (place / "x").path
    assert Location.of(uri) == place == pickle.loads(pickle.dumps(Location(place.scheme, place.path, lambda: 0)))


@pytest.mark.parametrize(
    ("folder", "other", "holds"),
    [
        ("hdfs:///a", "hdfs://name:8020/a/b", True),
        ("hdfs://name/a", "hdfs://name:8020/a/b", True),
        ("hdfs://name/a", "hdfs://other/a/b", False),
        ("hdfs:///a", "/a/b", False),
        (f"{AZURE}/a", "abfs://shop@acme.blob.core.windows.net/a/b", True),
        (f"{AZURE}/a", "abfss://shop@other.dfs.core.windows.net/a/b", False),
        ("s3://shop/a", "gs://shop/a/b", False),
    ],
)
def test_one_place_under_two_names(folder, other, holds):
    assert Location.of(folder).holds(Location.of(other)) == holds


@pytest.mark.parametrize(
    "text", ["s3://key:hush@shop/a", "s3://key:hu/sh@shop/a", "hdfs://me:hush@name/a", f"{AZURE}/a?sv=1&sig=hush"]
)
def test_credentials_in_a_path_are_refused_and_not_repeated(text):
    with pytest.raises(InputError, match="not in the path") as refusal:
        Location.of(text)
    assert "hu" not in str(refusal.value)


def test_all_clients_take_the_same_endpoint_and_region(monkeypatch, tmp_path):
    (tmp_path / "config").write_text("[profile shop]\nregion = eu-west-3\nendpoint_url = http://127.0.0.1:1\n")
    monkeypatch.setenv("AWS_PROFILE", "shop")
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:2")
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", "http://127.0.0.1:3")
    options, (packages, settings) = Location.of("s3://shop").storage_options, connectors(["a", "s3://shop"], "3.3.4")
    assert options["AWS_ENDPOINT_URL"] == settings["spark.hadoop.fs.s3a.endpoint"] == "http://127.0.0.1:3"
    assert options["AWS_REGION"] == settings["spark.hadoop.fs.s3a.endpoint.region"] == "eu-west-3"
    assert packages == ["org.apache.hadoop:hadoop-aws:3.3.4"]
    assert "com.amazonaws.auth" in settings["spark.hadoop.fs.s3a.aws.credentials.provider"]
    assert connectors(["lake", "hdfs:///gold"], "3.5.0") == ([], {})


def test_a_service_principal_is_named_to_hadoop_without_its_secret(monkeypatch):
    for name, value in {"TENANT_ID": "acme", "CLIENT_ID": "app", "CLIENT_SECRET": "hush"}.items():
        monkeypatch.setenv(f"AZURE_{name}", value)
    settings = connectors([AZURE], "3.4.1")[1]
    assert settings["spark.hadoop.fs.azure.account.oauth2.client.secret"] == "${env.AZURE_CLIENT_SECRET}"
    assert "hush" not in str(settings)


@pytest.mark.parametrize(
    ("master", "mode", "name", "refused"),
    [
        ("yarn", "cluster", "a.csv", True),
        ("yarn", "client", "a.csv", False),
        ("yarn", "client", "table", True),
        ("k8s://https://host", "cluster", "table", True),
        ("spark://host:7077", "client", "table", False),
    ],
)
def test_an_output_on_a_containers_own_disk_is_refused(tmp_path, master, mode, name, refused):
    context = SimpleNamespace(getConf=lambda: {"spark.master": master, "spark.submit.deployMode": mode})
    engine = SimpleNamespace(name="spark", session=SimpleNamespace(sparkContext=context))
    assert place_for(f"file://{tmp_path}/{name}", engine).path == str(tmp_path / name)
    if refused:
        with pytest.raises(InputError, match="hdfs:///"):
            place_for(str(tmp_path / name), engine)
    else:
        assert place_for(str(tmp_path / name), engine).path == str(tmp_path / name)
