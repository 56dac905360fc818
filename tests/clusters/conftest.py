"""Tests on real cluster software, all on loopback. `make test-clusters` runs them, two files at a time."""

import os

import pytest

from tests.clusters.support import installed
from tests.support.clusters import submit

os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


@pytest.fixture(scope="session", autouse=True)
def _delta_jars():
    """Two processes that fetch the same jar at once spoil Ivy's cache, so this one is fetched before any test."""
    installed("delta", lambda _: submit("tests/clusters/__init__.py"))
