"""`s3://` in and out, against moto's server on loopback."""

import sys

import boto3
import pytest
from moto.server import ThreadedMotoServer

import basketry
from tests.support.clusters import LOOPBACK, environment, finished
from tests.support.pipelines import rows_of, small_shop, tables_of, write_conf

pytestmark = pytest.mark.slow

DAY = ["--date", "2026-01-01"]
PAIRS = {"pairs": {"min_count": 2}}


@pytest.fixture
def bucket(monkeypatch):
    server = ThreadedMotoServer(LOOPBACK, 0, verbose=False)
    server.start()
    settings = {"ENDPOINT_URL": f"http://{LOOPBACK}:{server.get_host_and_port()[1]}", "REGION": "us-east-1"}
    for name, value in {
        **settings,
        "ACCESS_KEY_ID": "x",
        "SECRET_ACCESS_KEY": "x",
        "EC2_METADATA_DISABLED": "true",
    }.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    made = boto3.resource("s3", "us-east-1", endpoint_url=settings["ENDPOINT_URL"]).create_bucket(Bucket="shop")
    yield made
    made.objects.delete()
    server.stop()


def test_a_pipeline_between_buckets(cli, bucket, tmp_path):
    cli("run", small_shop(tmp_path, sections=PAIRS), *DAY)
    for path in tmp_path.glob("lake/*/*"):
        bucket.upload_file(path, str(path.relative_to(tmp_path)))
    conf = write_conf(tmp_path / "s3.toml", "s3://shop/lake", "s3://shop/gold", PAIRS, date_column="day")
    finished([sys.executable, "-m", "basketry", "run", conf, *DAY], env=environment())
    written = rows_of("s3://shop/gold/pairs", storage_options={"AWS_ALLOW_HTTP": "true"})
    assert written == tables_of(tmp_path / "gold", PAIRS)["pairs"] != []


def test_files_and_tables_in_a_bucket(bucket):
    bucket.put_object(Key="in/a.csv", Body=b"receipt,sku\n1,a\n1,b\n")
    result = basketry.read("s3://shop/in/*.csv", basket="receipt", item="sku").itemsets(min_count=1)
    for path in ("s3://shop/out/sets.jsonl", "s3://shop/out/sets.parquet", "s3://shop/out/sets"):
        result.write(path)
        result.write(path, overwrite=True)
        assert basketry.read(path).pairs(min_count=1).to_arrow().select(["a", "b"]).to_pylist() == [
            {"a": "a", "b": "b"}
        ]
    assert not [entry.key for entry in bucket.objects.all() if entry.key.endswith(".tmp")]
    with pytest.raises(basketry.InputError, match="does not exist"):
        basketry.read("s3://shop/nothing")
