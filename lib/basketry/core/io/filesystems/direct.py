"""The stores as this process reaches them by itself, with the credentials of its own environment."""

import json
import os
from functools import lru_cache
from urllib.parse import urlsplit

from pyarrow import fs

from basketry.core.model import stores
from basketry.core.model.errors import InputError, needs_extra

_VARIABLES = ("AWS_", "AZURE_", "GOOGLE_", "STORAGE_", "HADOOP_")


def filesystem(scheme: str) -> fs.FileSystem:
    """A client keeps its connections and its tokens, for as long as the environment stays the same."""
    return _client(scheme, frozenset(entry for entry in os.environ.items() if entry[0].startswith(_VARIABLES)))


def deltalake_options(scheme: str) -> dict[str, str]:
    """What deltalake must be told, to go where Arrow goes and with the same credentials."""
    options: dict[str, str | None] = {}
    endpoint = None
    match stores.store_of(scheme):
        case "s3":
            endpoint = stores.s3_endpoint()
            options = {"AWS_ENDPOINT_URL": endpoint, "AWS_REGION": stores.s3_region()}
            if not os.environ.get("AWS_ACCESS_KEY_ID"):  # Or, given an endpoint, it would look in no profile.
                options["AWS_FORCE_CREDENTIAL_LOAD"] = "true"
        case "azure":
            endpoint = options["azure_storage_endpoint"] = stores.azure_endpoint()
        case "google" if endpoint := stores.google_emulator():
            nobody = dict.fromkeys(("client_email", "private_key", "private_key_id"), "")
            options["service_account_key"] = json.dumps({"gcs_base_url": endpoint, "disable_oauth": True, **nobody})
    if endpoint and endpoint.startswith("http://"):
        options["allow_http"] = "true"
    return {name: value for name, value in options.items() if value}


@lru_cache(16)
def _client(scheme: str, _environment: frozenset[tuple[str, str]]) -> fs.FileSystem:
    match stores.store_of(scheme):
        case "s3":  # Given a URI, Arrow would ask AWS for the region even with another endpoint set.
            return fs.S3FileSystem(region=stores.s3_region(), endpoint_override=stores.s3_endpoint())
        case "azure":
            return _azure(scheme.partition("@")[2].partition(".")[0])
        case "google":
            return _google()
        case "hdfs":
            with needs_extra("hdfs", "reaching HDFS without Spark"):
                from basketry.core.io.filesystems.hdfs import HdfsFiles

            return fs.PyFileSystem(HdfsFiles(scheme))
    raise InputError(f"{scheme.partition(':')[0]}: paths are reached only through a cluster: use --engine spark")


def _azure(account: str) -> fs.FileSystem:
    """A shared access signature is not offered: Arrow would print it in its errors."""
    settings: dict[str, str] = {}
    if endpoint := stores.azure_endpoint():
        address = urlsplit(endpoint)
        for service in ("blob", "dfs"):
            settings |= {f"{service}_storage_authority": address.netloc, f"{service}_storage_scheme": address.scheme}
    return fs.AzureFileSystem(account, account_key=os.environ.get(stores.AZURE_KEY) or None, **settings)


def _google() -> fs.FileSystem:
    from datetime import timedelta

    settings = {}
    if emulator := stores.google_emulator():
        address = urlsplit(emulator)
        settings = {"anonymous": True, "scheme": address.scheme, "endpoint_override": address.netloc}
    return fs.GcsFileSystem(retry_time_limit=timedelta(minutes=1), **settings)  # It would go on for a quarter hour.
