"""What a session that basketry starts needs for the stores that its paths name.

Spark shows its settings, so none holds a secret: Hadoop itself fills in `${env.NAME}`, in each JVM.
"""

import os
from collections.abc import Iterable
from urllib.parse import urlsplit

from basketry.core.model import stores

_GOOGLE_JAR = "com/google/cloud/bigdataoss/gcs-connector/hadoop3-2.2.28/gcs-connector-hadoop3-2.2.28-shaded.jar"
"""Only the shaded jar fits beside Spark's libraries, and Spark's Maven coordinates cannot name it."""
_WITHOUT_FILE_CONTEXT = "org.apache.spark.sql.execution.streaming.checkpointing.FileSystemBasedCheckpointFileManager"
"""Delta would write its checkpoints through Hadoop's FileContext, which speaks only TLS to `abfss`."""
_MAVEN_CENTRAL = "https://repo1.maven.org/maven2"


def connectors(paths: Iterable[str], hadoop: str) -> tuple[list[str], dict[str, str]]:
    """The Maven coordinates to add, and Spark's settings, for that version of Hadoop."""
    named = set(map(stores.store_of, paths))
    packages, settings = [], dict[str, str]()
    if "s3" in named:
        packages.append(f"org.apache.hadoop:hadoop-aws:{hadoop}")
        settings |= _s3(hadoop)
    if "azure" in named:
        packages.append(f"org.apache.hadoop:hadoop-azure:{hadoop}")
        settings |= _azure()
    if "google" in named:
        settings |= _google()
    settings = {f"spark.hadoop.fs.{name}": value for name, value in settings.items()}
    if "azure" in named and (stores.azure_endpoint() or "").startswith("http:"):
        settings["spark.sql.streaming.checkpointFileManagerClass"] = _WITHOUT_FILE_CONTEXT
    if "google" in named:
        repository = os.environ.get("DEFAULT_ARTIFACT_REPOSITORY", _MAVEN_CENTRAL)  # As Spark does for its packages.
        settings["spark.jars"] = f"{repository.rstrip('/')}/{_GOOGLE_JAR}"
    return packages, settings


def _s3(hadoop: str) -> dict[str, str]:
    """Hadoop's own chain of credentials leaves out profiles and web identity, which AWS's has."""
    chain = [
        "org.apache.hadoop.fs.s3a.TemporaryAWSCredentialsProvider",
        "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        "com.amazonaws.auth.DefaultAWSCredentialsProviderChain"
        if hadoop.startswith("3.3.")
        else "software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider",
    ]
    settings = {"s3a.aws.credentials.provider": ",".join(chain)}
    if endpoint := stores.s3_endpoint():
        settings |= {"s3a.endpoint": endpoint, "s3a.path.style.access": "true"}
    if region := stores.s3_region() or (endpoint and "us-east-1"):
        settings["s3a.endpoint.region"] = region
    return settings


def _azure() -> dict[str, str]:
    settings = {f"azure.account.{name}": value for name, value in _azure_identity().items()}
    if endpoint := stores.azure_endpoint():
        address = urlsplit(endpoint)
        settings |= {
            "azure.abfs.endpoint": f"{address.hostname}:{address.port or (80 if address.scheme == 'http' else 443)}",
            "azure.account.hns.enabled": "false",
            "azure.fns.account.service.type": "BLOB",
        }
        if address.scheme == "http":
            settings["azure.always.use.https"] = "false"
            settings["azure.networking.library"] = "JDK_HTTP_URL_CONNECTION"  # The other client insists on TLS.
            settings["abfss.impl"] = "org.apache.hadoop.fs.azurebfs.AzureBlobFileSystem"
    return settings


def _azure_identity() -> dict[str, str]:
    """With none in the environment, Hadoop's own configuration holds."""
    if os.environ.get(stores.AZURE_KEY):
        return {"key": f"${{env.{stores.AZURE_KEY}}}"}
    tenant, client = os.environ.get("AZURE_TENANT_ID"), os.environ.get("AZURE_CLIENT_ID")
    if not (tenant and client):
        return {}
    authority = os.environ.get("AZURE_AUTHORITY_HOST", "https://login.microsoftonline.com").rstrip("/")
    if os.environ.get("AZURE_CLIENT_SECRET"):
        provider = "ClientCredsTokenProvider"
        own = {"client.secret": "${env.AZURE_CLIENT_SECRET}", "client.endpoint": f"{authority}/{tenant}/oauth2/token"}
    elif token := os.environ.get("AZURE_FEDERATED_TOKEN_FILE"):
        provider, own = "WorkloadIdentityTokenProvider", {"token.file": token}
    else:
        provider, own = "MsiTokenProvider", {}
    own |= {"client.id": client, "msi.tenant": tenant, "msi.authority": f"{authority}/"}
    return {
        "auth.type": "OAuth",
        "oauth.provider.type": f"org.apache.hadoop.fs.azurebfs.oauth2.{provider}",
        **{f"oauth2.{name}": value for name, value in own.items()},
    }


def _google() -> dict[str, str]:
    settings = {
        "gs.impl": "com.google.cloud.hadoop.fs.gcs.GoogleHadoopFileSystem",
        "AbstractFileSystem.gs.impl": "com.google.cloud.hadoop.fs.gcs.GoogleHadoopFS",
        # Hadoop 3.5 has defaults such as `64m` for these, which this connector cannot parse.
        "gs.block.size": str(1 << 26),
        "gs.outputstream.buffer.size": str(1 << 23),
        "gs.inputstream.inplace.seek.limit": str(1 << 23),
        "gs.inputstream.min.range.request.size": str(1 << 21),
    }
    if emulator := stores.google_emulator():
        settings |= {
            "gs.storage.root.url": f"{emulator}/",
            "gs.auth.service.account.enable": "false",
            "gs.auth.null.enable": "true",
        }
    return settings
