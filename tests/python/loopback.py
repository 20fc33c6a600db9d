"""A mail server and an HTTP server on loopback, which keep what they are sent."""

import email
import email.policy
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from aiosmtpd.controller import Controller


class Servers:
    secret = "s3cr3t-t0ken"

    def __init__(self):
        self.received, self.status, self.environment = [], 200, {}

    async def handle_DATA(self, server, session, envelope):
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        text = f"{mail['subject']}\n{mail.get_body(('plain',)).get_content()}"
        self.received += [(address, text) for address in envelope.rcpt_tos]
        return "250 OK"

    def take(self):
        """What has come since the last call, by mailbox or path. Nobody may have had two."""
        received, self.received = self.received, []
        assert len(dict(received)) == len(received), received
        return dict(received)


@pytest.fixture
def servers():
    servers = Servers()

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if servers.status == 200:
                servers.received.append((self.path.split("/")[1], f"{sent['title']}\n{sent['message']}"))
            self.send_response(servers.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    mail = Controller(servers, hostname="127.0.0.1", port=port)
    mail.start()
    with HTTPServer(("127.0.0.1", 0), Hook) as http:
        threading.Thread(target=http.serve_forever, args=[0.02], daemon=True).start()
        servers.url = lambda name: f"json://127.0.0.1:{http.server_port}/{name}/{servers.secret}"
        servers.environment = {
            "WEIR_ALERTS": servers.url("team"),
            "WEIR_ALERTS_MAIL": f"mailto://127.0.0.1:{port}?from=weir@example.com&to=nobody@example.com",
            "no_proxy": "127.0.0.1",
        }
        yield servers
        http.shutdown()
    mail.stop()
