"""A Trino coordinator and one worker on loopback, for trying weir and for the parity tests.

`python tests/trino/cluster.py` serves until it is interrupted. The server is conda-forge's, and Java is the system's.
"""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import trino

FOLDER = Path(__file__).parents[2] / ".trino"
VERSION = "434"
JAVA_OPTIONS = [
    "-Xms1G",
    "-Xmx3G",
    "-XX:TieredStopAtLevel=1",  # Starts sooner, and suits short queries.
    "-XX:ReservedCodeCacheSize=512M",
    # Trino makes classes for each query. Do not check them, nor collect the whole heap each time that they grow.
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
    "-XX:MetaspaceSize=512M",
    "-XX:+UseParallelGC",
    "-XX:+ExitOnOutOfMemoryError",
    "-Djdk.attach.allowAttachSelf=true",
    "-Dfile.encoding=UTF-8",
    "-Duser.timezone=UTC",
    "-Dcom.amazonaws.sdk.disableEc2Metadata=true",
    "-Dconfig=etc/config.properties",
]
NO_CLOUD_LOOKUPS = {"AWS_EC2_METADATA_DISABLED": "true", "NO_GCE_CHECK": "true"}
PATIENCE = 600


def check_java():
    said = subprocess.run(["java", "-version"], capture_output=True, text=True).stderr if shutil.which("java") else ""
    if not re.search(r'version "(1[7-9]|2[01])\b', said):
        sys.exit(
            f"Trino {VERSION} needs Java 17 to 21 on the PATH. Install it: apt-get install openjdk-17-jre-headless"
        )


def install():
    """Give the server's folder. It is fetched by its address, as conda-forge has no Java for it on every platform."""
    prefix = FOLDER / f"server-{VERSION}"
    if not (prefix / ".installed").exists():
        if not shutil.which("micromamba"):
            sys.exit("Trino's server is installed from conda-forge with micromamba. Install micromamba on the PATH.")
        search = ["micromamba", "search", "--channel", "conda-forge", f"trino-server={VERSION}", "--json"]
        package = json.loads(subprocess.run(search, stdout=subprocess.PIPE, check=True).stdout)["result"]["pkgs"][0]
        shutil.rmtree(prefix, ignore_errors=True)
        FOLDER.mkdir(exist_ok=True)
        (FOLDER / "package.txt").write_text(f"@EXPLICIT\n{package['url']}#{package['md5']}\n")
        subprocess.run(["micromamba", "create", "-qy", "-p", prefix, "-f", FOLDER / "package.txt"], check=True)
        (prefix / ".installed").touch()
    return prefix / "opt/trino-server"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Cluster:
    """Catalog `lake` is Iceberg and `lake_raw` is Hive. Both keep their tables under `folder`.

    `extras` has further settings, by the name of a node and then of a properties file.
    """

    def __init__(self, folder, port, extras=None):
        self.folder, self.port, self.extras, self.nodes = Path(folder), port, extras or {}, {}

    def __enter__(self):
        check_java()
        self.server = install()
        with ExitStack() as undo:
            undo.push(self)
            self.start("coordinator", "worker")
            undo.pop_all()
        return self

    def __exit__(self, *_):
        for name in list(self.nodes):
            self.kill(name)

    def start(self, *names):
        for name in names:
            folder = self._configure(name)
            with (folder / "server.log").open("ab") as log:
                command = ["java", *JAVA_OPTIONS, "-cp", f"{self.server}/lib/*", "io.trino.server.TrinoServer"]
                environment = os.environ | NO_CLOUD_LOOKUPS
                self.nodes[name] = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        self._wait()

    def kill(self, name):
        node = self.nodes.pop(name)
        node.kill()
        node.wait()

    def rows(self, query):
        """A worker that has just started is listed as active some seconds before it is given a table to read."""
        deadline = time.monotonic() + PATIENCE
        with trino.dbapi.connect("127.0.0.1", self.port, "weir", catalog="lake", timezone="UTC") as connection:
            while True:
                try:
                    return [tuple(row) for row in connection.cursor().execute(query).fetchall()]
                except trino.exceptions.TrinoQueryError as error:
                    if error.error_name != "NO_NODES_AVAILABLE" or time.monotonic() > deadline:
                        raise
                    time.sleep(1)

    def each(self, queries):
        """The rows of each query, by its name. Most of a small one's time is spent waiting."""
        with ThreadPoolExecutor(4) as pool:
            return dict(zip(queries, pool.map(self.rows, queries.values()), strict=True))

    def empty(self):
        """Forget every table. The file metastore lists a deleted one for ten seconds more, or until it next writes."""
        for catalog in ("lake", "lake_raw"):
            shutil.rmtree(self.folder / catalog, ignore_errors=True)
            (self.folder / catalog).mkdir(parents=True)
            self.rows(f"create schema {catalog}.emptied")
            self.rows(f"drop schema {catalog}.emptied")

    def _wait(self):
        """Until the worker is the only one that the coordinator knows."""
        workers = "select http_uri from system.runtime.nodes where state = 'active' and not coordinator"
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            for name, node in self.nodes.items():
                if node.poll() is not None:
                    sys.exit(f"The {name} stopped:\n{(self.folder / name / 'server.log').read_text()[-3000:]}")
            with suppress(trino.exceptions.Error, trino.exceptions.HttpError):
                if self.rows(workers) == [(f"http://127.0.0.1:{self.worker_port}",)]:
                    return
            time.sleep(1)
        sys.exit(f"Trino did not start in {PATIENCE} s. Its logs are under {self.folder}.")

    def _configure(self, name):
        folder = self.folder / name
        port = self.port if name == "coordinator" else free_port()
        node = {
            "coordinator": str(name == "coordinator").lower(),
            "node.environment": "local",
            "node.id": f"{name}-{port}",
            "node.bind-ip": "127.0.0.1",
            "node.internal-address": "127.0.0.1",
            "http-server.http.port": port,
            "http-server.log.enabled": "false",
            "discovery.uri": f"http://127.0.0.1:{self.port}",
            "tracing.enabled": "false",
            "plugin.dir": folder / "plugin",
            "catalog.config-dir": folder / "etc/catalog",
            "query.remote-task.max-error-duration": "30s",
            "query.max-stage-count": 1000,
            # Five times a second, a node goes through all the tasks that it remembers: by default, those of 15 minutes.
            "task.info.max-age": "30s",
            # With little data the time goes on planning and on starting tasks, so spend less on both.
            "optimizer.join-reordering-strategy": "NONE",
            "optimizer.optimize-hash-generation": "false",
            "enable-stats-calculator": "false",
            "enable-dynamic-filtering": "false",
            "task.concurrency": 1,
            "task.max-writer-count": 1,
            "scale-writers": "false",
        }
        if name == "coordinator":
            node |= {"node-scheduler.include-coordinator": "false", "web-ui.enabled": "false"}
            node |= {"query-manager.required-workers-max-wait": "20s"}
        else:
            self.worker_port = port
        files = {
            "config": node,
            "catalog/lake": {
                "connector.name": "iceberg",
                "iceberg.catalog.type": "TESTING_FILE_METASTORE",
                "iceberg.table-statistics-enabled": "false",
                "iceberg.extended-statistics.enabled": "false",
                "hive.metastore.catalog.dir": (self.folder / "lake").as_uri(),
            },
            "catalog/lake_raw": {
                "connector.name": "hive",
                "hive.metastore": "file",
                "hive.metastore.catalog.dir": (self.folder / "lake_raw").as_uri(),
                "hive.security": "allow-all",
                "hive.table-statistics-enabled": "false",
            },
        }
        for file, settings in self.extras.get(name, {}).items():
            files[file] = files.get(file, {}) | settings
        (folder / "etc/catalog").mkdir(parents=True, exist_ok=True)
        for file, settings in files.items():
            (folder / f"etc/{file}.properties").write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
        (folder / "plugin").mkdir(exist_ok=True)
        for plugin in ("hive", "iceberg", "password-authenticators"):
            (folder / "plugin" / plugin).unlink(missing_ok=True)
            (folder / "plugin" / plugin).symlink_to(self.server / "plugin" / plugin)
        return folder


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), Cluster(FOLDER, int(os.environ.get("WEIR_TRINO_PORT", 8080))) as cluster:
        print(f"Trino is at 127.0.0.1:{cluster.port}. Ctrl-C stops it. To build: weir run --target trino", flush=True)
        cluster.nodes["coordinator"].wait()
