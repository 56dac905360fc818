"""Hadoop's minicluster on loopback: a real HDFS, and a real YARN if asked, in one JVM that py4j drives."""

import os
import shutil
import signal
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import pyspark
from py4j.java_gateway import GatewayParameters, JavaGateway, launch_gateway
from py4j.protocol import Py4JJavaError

from tests.clusters.support import jar
from tests.support.clusters import LOOPBACK, free_port

SPARK_JARS = Path(pyspark.__file__).parent / "jars"
_FROM_SPARK = (
    "hadoop-client-*",
    "slf4j-api-*",
    "log4j-*",
    "snappy-java-*",
    "commons-logging-*",
    "jcl-over-*",
    "py4j-*",
)
_UNDECLARED = (
    "org.junit.jupiter:junit-jupiter-api:5.13.3",
    "org.junit.platform:junit-platform-commons:1.13.3",
    "org.opentest4j:opentest4j:1.3.0",
    "org.bouncycastle:bcprov-jdk18on:1.82",
    "org.bouncycastle:bcpkix-jdk18on:1.82",
    "org.bouncycastle:bcutil-jdk18on:1.82",
)
"""The minicluster calls them, and does not bring them."""
_HDFS = {"dfs.replication": 1, "dfs.namenode.fs-limits.min-block-size": 0}
_YARN = {
    "yarn.minicluster.fixed.ports": "true",
    "yarn.minicluster.use-rpc": "true",
    "yarn.minicluster.control-resource-monitoring": "true",
    "yarn.minicluster.yarn.nodemanager.resource.memory-mb": 16384,
    "yarn.nodemanager.resource.cpu-vcores": 8,
    "yarn.nodemanager.hostname": LOOPBACK,
    "yarn.nodemanager.bind-host": LOOPBACK,
    "yarn.nodemanager.pmem-check-enabled": "false",
    "yarn.nodemanager.vmem-check-enabled": "false",
    "yarn.nodemanager.disk-health-checker.enable": "false",
    "yarn.nodemanager.env-whitelist": "JAVA_HOME,PATH,SPARK_LOCAL_IP,JDK_JAVA_OPTIONS",
    "yarn.nodemanager.sleep-delay-before-sigkill.ms": 3000,
    "yarn.resourcemanager.hostname": LOOPBACK,
    "yarn.resourcemanager.bind-host": LOOPBACK,
    "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": 200,
    "yarn.scheduler.capacity.root.queues": "default",
    "yarn.scheduler.capacity.root.default.capacity": 100,
    "yarn.scheduler.capacity.maximum-am-resource-percent": 1,
}


@dataclass
class Hadoop:
    url: str
    """hdfs://HOST:PORT"""
    conf_dir: Path
    """For HADOOP_CONF_DIR. It makes this HDFS the default file system."""
    jvm: Any
    files: Any
    """Hadoop's FileSystem for this HDFS."""
    yarn: Any = None

    def path(self, path):
        return self.jvm.org.apache.hadoop.fs.Path(str(path))

    def put(self, local, path):
        """Copy a file or folder to a path of HDFS that does not exist yet. Returns its address."""
        self.files.copyFromLocalFile(self.path(local), self.path(path))
        return f"{self.url}{path}"

    def get(self, path, local):
        self.files.copyToLocalFile(False, self.path(path), self.path(local), True)
        return local

    def application(self, name):
        """The resource manager's record of it."""
        known = self.yarn.getResourceManager().getRMContext().getRMApps()
        return known[self.jvm.org.apache.hadoop.yarn.api.records.ApplicationId.fromString(name)]


@contextmanager
def hadoop(folder, yarn=False):
    """Its data, its log and its containers' logs go under `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "hadoop.log").open("w") as log, _java(folder, log) as gateway:
        classes = gateway.jvm.org.apache.hadoop
        conf = _with(classes.hdfs.HdfsConfiguration(), _HDFS | {"hdfs.minidfs.basedir": folder / "hdfs"})
        hdfs = getattr(classes.hdfs, "MiniDFSCluster$Builder")(conf).build()
        url = f"hdfs://{LOOPBACK}:{hdfs.getNameNodePort()}"
        site = {"fs.defaultFS": url}
        _write_site(folder / "conf/core-site.xml", site | _HDFS)
        cluster = None
        if yarn:
            roles = ("address", "scheduler.address", "resource-tracker.address", "admin.address", "webapp.address")
            addresses = {f"yarn.resourcemanager.{role}": f"{LOOPBACK}:{free_port()}" for role in roles}
            cluster = classes.yarn.server.MiniYARNCluster("yarn", 1, 1, 1)
            cluster.init(_with(classes.yarn.conf.YarnConfiguration(), site | _YARN | addresses))
            cluster.start()
            assert cluster.waitForNodeManagersToConnect(60_000)
            _write_site(folder / "conf/yarn-site.xml", addresses)
        yield Hadoop(url, folder / "conf", gateway.jvm, hdfs.getFileSystem(), cluster)


@contextmanager
def _java(folder, log):
    version = next(SPARK_JARS.glob("hadoop-client-api-*.jar")).stem.rpartition("-")[2]
    jars = [jar(name) for name in (f"org.apache.hadoop:hadoop-client-minicluster:{version}", *_UNDECLARED)]
    jars += [path for pattern in _FROM_SPARK for path in SPARK_JARS.glob(pattern)]
    port, token, process = launch_gateway(
        jarpath=str(next(SPARK_JARS.glob("py4j-*.jar"))),
        classpath=os.pathsep.join(map(str, jars)),
        java_path=shutil.which("java"),
        javaopts=[
            "-Xmx1g",
            "--add-opens=java.base/java.lang=ALL-UNNAMED",
            "-Djava.net.preferIPv4Stack=true",
            f"-Djava.io.tmpdir={folder}",
            f"-Dtest.build.data={folder}",
        ],
        cwd=str(folder),
        redirect_stdout=log,
        redirect_stderr=log,
        die_on_exit=True,
        create_new_process_group=True,
        enable_auth=True,
        return_proc=True,
    )
    gateway = JavaGateway(gateway_parameters=GatewayParameters(port=port, auth_token=token))
    try:
        yield gateway
    except Py4JJavaError as error:
        raise RuntimeError(str(error)) from None  # Its text is in the JVM, which is about to end.
    finally:
        gateway.close()
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _with(conf, settings):
    for name, value in settings.items():
        conf.set(name, str(value))
    return conf


def _write_site(path, settings):
    path.parent.mkdir(exist_ok=True)
    rows = (f"<property><name>{k}</name><value>{escape(str(v))}</value></property>" for k, v in settings.items())
    path.write_text(f"<configuration>{''.join(rows)}</configuration>\n")
