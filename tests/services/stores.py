"""An API, a bucket and an SFTP server for tests, each on loopback."""

import getpass
import json
import os
import subprocess
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import boto3
from moto.server import ThreadedMotoServer
from servers import free_port, program, serving

AWS = {
    "AWS_ACCESS_KEY_ID": "dummy",
    "AWS_SECRET_ACCESS_KEY": "dummy-secret",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        query = dict(parse_qsl(urlsplit(self.path).query))
        self.server.asked.append((query, self.headers))
        answer = self.server.answer(query)
        status, headers, body = answer if isinstance(answer, tuple) else (200, {}, answer)
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def api():
    """Set its `answer` to a function from the query to a body, or to a status, headers and a body."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}/orders"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def s3():
    server = ThreadedMotoServer("127.0.0.1", port := free_port(), verbose=False)
    server.start()
    keys = {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy", "region_name": "us-east-1"}
    try:
        yield boto3.client("s3", endpoint_url=f"http://127.0.0.1:{port}", **keys)
    finally:
        server.stop()


@dataclass
class Ssh:
    folder: Path
    port: int

    def settings(self, path, **others):
        url = f"sftp://{getpass.getuser()}@127.0.0.1:{self.port}{path}"
        files = {"key_file": str(self.folder / "user"), "known_hosts": str(self.folder / "known_hosts")}
        return {"type": "sftp", "url": url, **files, **others}

    def line(self, key):
        return f"[127.0.0.1]:{self.port} {' '.join((self.folder / f'{key}.pub').read_text().split()[:2])}"


@contextmanager
def sshd(folder):
    server = Ssh(folder, free_port())
    for key in ("host", "user", "stranger"):
        subprocess.run([program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    (folder / "known_hosts").write_text(server.line("host"))
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{server.port}\nHostKey {folder}/host\nPidFile none\nStrictModes no\nUsePAM no\n"
        f"AuthorizedKeysFile {folder}/user.pub\nPasswordAuthentication no\nSubsystem sftp internal-sftp\n"
    )
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    with serving([program("sshd"), "-D", "-e", "-f", folder / "sshd_config"], server.port, folder / "log"):
        yield server
