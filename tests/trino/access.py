"""What stands between weir and a production cluster, on loopback: TLS, three ways to log in, and a mock of S3."""

import base64
import hashlib
import hmac
import json
import secrets
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cluster import free_port
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from moto.server import ThreadedMotoServer
from pyarrow import fs


class Access:
    """Fresh credentials for the user `weir`, and the cluster's settings that ask for them."""

    def __init__(self, folder):
        self.folder, self.tls_port, self.s3_port = folder, free_port(), free_port()
        self.password, self.signing_key = secrets.token_hex(), secrets.token_bytes(32)
        self.server, self.client = self_signed(folder, "trino"), self_signed(folder, "weir")
        self.s3 = ThreadedMotoServer("127.0.0.1", self.s3_port, verbose=False)

    def __enter__(self):
        self.s3.start()
        return self

    def __exit__(self, *_):
        self.s3.stop()

    def settings(self):
        salt = secrets.token_bytes(16)
        hashed = hashlib.pbkdf2_hmac("sha1", self.password.encode(), salt, 1000)
        (self.folder / "passwords").write_text(f"weir:1000:{salt.hex()}:{hashed.hex()}\n")
        (self.folder / "signing.key").write_bytes(base64.b64encode(self.signing_key))
        shared = {"internal-communication.shared-secret": secrets.token_hex(32)}
        tls = {
            "http-server.https.enabled": "true",
            "http-server.https.port": self.tls_port,
            "http-server.https.keystore.path": self.server.with_suffix(".pem"),
            "http-server.https.truststore.path": self.client,
            "http-server.authentication.type": "CERTIFICATE,PASSWORD,JWT",
            "http-server.authentication.certificate.user-mapping.pattern": "CN=(.*)",
            "http-server.authentication.jwt.key-file": self.folder / "signing.key",
            # The plain port stays open, for the other tests.
            "http-server.authentication.allow-insecure-over-http": "true",
        }
        s3 = {
            "hive.s3.endpoint": f"http://127.0.0.1:{self.s3_port}",
            "hive.s3.path-style-access": "true",
            "hive.s3.aws-access-key": "mock",
            "hive.s3.aws-secret-key": "mock",
        }
        passwords = {"password-authenticator.name": "file", "file.password-file": self.folder / "passwords"}
        return {
            "coordinator": {"config": shared | tls, "password-authenticator": passwords, "catalog/lake_raw": s3},
            "worker": {"config": shared, "catalog/lake_raw": s3},
        }

    def token(self):
        def encoded(data):
            return base64.urlsafe_b64encode(data).rstrip(b"=")

        signed = b".".join(encoded(json.dumps(part).encode()) for part in ({"alg": "HS256"}, {"sub": "weir"}))
        return (signed + b"." + encoded(hmac.digest(self.signing_key, signed, "sha256"))).decode()

    def bucket(self, name):
        """Make one, and give its URI and its file system."""
        options = f"endpoint_override=127.0.0.1:{self.s3_port}&scheme=http&region=us-east-1"
        files, _ = fs.FileSystem.from_uri(f"s3://mock:mock@{name}?{options}&allow_bucket_creation=true")
        files.create_dir(name)
        return f"s3://mock:mock@{name}/weir?{options}", files


def self_signed(folder, name):
    """Give the certificate's file. Its key is beside it as .key, and the two together as .pem."""
    key, now = rsa.generate_private_key(65537, 2048), datetime.now(UTC)
    subject = x509.Name.from_rfc4514_string(f"CN={name}")
    draft = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    draft = draft.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
    pem = serialization.Encoding.PEM
    public = draft.sign(key, hashes.SHA256()).public_bytes(pem)
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    for suffix, content in {"crt": public, "key": private, "pem": private + public}.items():
        (folder / f"{name}.{suffix}").write_bytes(content)
    return folder / f"{name}.crt"
