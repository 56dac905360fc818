"""Where the cloud stores are, by the environment. Arrow, deltalake and Hadoop are all told the same."""

import os
from configparser import Error, RawConfigParser
from contextlib import suppress
from pathlib import Path
from typing import Literal

Store = Literal["s3", "google", "azure", "hdfs"]

_STORES: dict[str, Store] = {
    "s3": "s3",
    "s3a": "s3",
    "gs": "google",
    "abfs": "azure",
    "abfss": "azure",
    "hdfs": "hdfs",
}
AZURE_KEY = "AZURE_STORAGE_ACCOUNT_KEY"


def store_of(uri: str) -> Store | None:
    """None for a local path, and for a scheme that only a cluster's Hadoop may know."""
    scheme, slash, _ = uri.partition(":/")
    return _STORES.get(scheme.lower()) if slash else None


def s3_endpoint() -> str | None:
    return _first("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL") or _of_aws_profile("endpoint_url")


def s3_region() -> str | None:
    return _first("AWS_REGION", "AWS_DEFAULT_REGION") or _of_aws_profile("region")


def azure_endpoint() -> str | None:
    """An emulator's address, which ends in the account's name."""
    return _first("AZURE_STORAGE_ENDPOINT")


def google_emulator() -> str | None:
    host = _first("STORAGE_EMULATOR_HOST")
    return host and (host if "://" in host else f"http://{host}").rstrip("/")


def _first(*names: str) -> str | None:
    return next(filter(None, map(os.environ.get, names)), None)


def _of_aws_profile(key: str) -> str | None:
    profiles, name = RawConfigParser(strict=False), _first("AWS_PROFILE") or "default"
    with suppress(Error):  # Its message would quote a line, which may hold a secret.
        profiles.read(os.path.expanduser(_first("AWS_CONFIG_FILE") or Path("~/.aws/config")))  # noqa: PTH111
    return profiles.get(f"profile {name}", key, fallback=None) or profiles.get(name, key, fallback=None)
