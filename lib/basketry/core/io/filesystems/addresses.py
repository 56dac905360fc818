"""A file system's part of a URI, and how that joins with a path."""

import re
from typing import NamedTuple

from basketry.core.model.errors import InputError
from basketry.core.model.stores import store_of

_SECRET_IN_QUERY = re.compile(r"[?&](sig|[\w-]*(signature|token|key|password))=", re.IGNORECASE)


class Root(NamedTuple):
    """A path begins with its bucket or container, as Arrow has it, or else with a slash.

    | URI                        | scheme           | path      |
    | s3://shop/a                | s3://            | shop/a    |
    | abfss://shop@host/a        | abfss://@host    | shop/a    |
    | hdfs://host:8020/a         | hdfs://host:8020 | /a        |
    """

    scheme: str

    @staticmethod
    def split(name: str, rest: str) -> tuple[str, str]:
        """The scheme and the path of `name://rest`."""
        authority, _, inner = rest.partition("/")
        user, at, host = authority.rpartition("@")
        store = store_of(f"{name}://")
        in_bucket = store in ("s3", "google")
        if (re.search("[@:]", authority) if in_bucket else ":" in user) or _SECRET_IN_QUERY.search(rest):
            where = "the AWS_ environment variables" if store == "s3" else "the environment"
            raise InputError(f"give {'S3 ' * (store == 's3')}credentials in {where}, not in the path")
        if in_bucket:
            return "s3://" if store == "s3" else "gs://", rest.strip("/")
        inner = "/".join(part for part in inner.split("/") if part not in ("", "."))
        if store != "azure":
            return f"{name}://{authority}", f"/{inner}"
        if not (at and user and "." in host):
            raise InputError(f"write an Azure path as {name}://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH")
        return f"{name}://@{host}", f"{user}/{inner}".rstrip("/")

    @property
    def name(self) -> str:
        """As Hadoop knows the scheme."""
        return "s3a" if self.scheme == "s3://" else self.scheme.partition(":")[0] or "file"

    def shown(self, path: str) -> str:
        name, at, host = self.scheme.partition("//@")
        container, slash, inner = path.partition("/")
        return f"{name}//{container}@{host}{slash}{inner}" if at else self.scheme + path

    def uri_of(self, path: str) -> str:
        """For Hadoop, which takes a URI without a path for the user's home."""
        rest = self.shown(path).partition("://")[2] if self.scheme else path
        return f"{self.name}://{rest}" + "/" * ("/" not in rest)

    def path_of(self, uri: str, beside: str) -> str:
        """From what Hadoop gives for a file on the file system of the path `beside`. It may have filled in the host."""
        return beside.partition("/")[0] + re.sub("^[^:]+:(//[^/]*)?", "", uri)

    def may_equal(self, other: "Root") -> bool:
        """Whether both may name one file system, as `hdfs://` and `hdfs://host:8020` do."""
        if self == other:
            return True
        if store_of(self.scheme) == store_of(other.scheme) == "azure":
            return self._host.partition(".")[0] == other._host.partition(".")[0]
        return self.name == other.name and (self._host == other._host or not (self._host and other._host))

    @property
    def _host(self) -> str:
        return self.scheme.partition("//")[2].partition(":")[0].lower()
