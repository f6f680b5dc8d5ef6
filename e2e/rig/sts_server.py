"""Serves the STS stand-in: as a plain endpoint, and as an HTTPS proxy that answers for STS and forwards nothing."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit
from xml.sax.saxutils import escape

from rig.certificates import Authority
from rig.signature import Request
from rig.sts import GLOBAL_HOST, REGIONAL_HOST, Document, Sts


class QuietHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def read_body(self) -> bytes:
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def reply(self, status: int, body: bytes, content_type: str = "text/plain") -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class StsServer(ThreadingHTTPServer):
    def __init__(self, authority: Authority) -> None:
        super().__init__(("127.0.0.1", 0), StsHandler)
        self.authority = authority
        self.sts = Sts()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    @property
    def proxy_env(self) -> dict[str, str]:
        """Settings that send a program's calls to real AWS hosts here instead."""
        return {
            "HTTPS_PROXY": self.url,
            "HTTP_PROXY": self.url,
            "NO_PROXY": "127.0.0.1,localhost",
            "SSL_CERT_FILE": str(self.authority.certificate),
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_EC2_METADATA_SERVICE_ENDPOINT": self.url,
        }


class StsHandler(QuietHandler):
    server: StsServer

    def do_CONNECT(self) -> None:
        host = self.path.rpartition(":")[0]
        self.close_connection = True
        if host != GLOBAL_HOST and not REGIONAL_HOST.fullmatch(host):
            self.reply(403, b"only STS is served here")
            return
        context = self.server.authority.server_context(host)
        self.send_response(200)
        self.end_headers()
        with suppress(OSError), context.wrap_socket(self.connection, server_side=True) as tunnel:
            StsHandler(tunnel, self.client_address, self.server)

    def do_POST(self) -> None:
        request = Request(self.command, self.path, self.headers, self.read_body())
        if urlsplit(self.path).netloc:
            self.reply(403, b"nothing is forwarded")
            return
        status, root, content = self.server.sts.answer(request)
        if "json" in self.headers.get("Accept", ""):
            self.reply(status, json.dumps({root: content} if status == 200 else content).encode(), "application/json")
        else:
            self.reply(status, xml({root: content}).encode(), "text/xml")

    do_GET = do_POST


def xml(value: Document | str) -> str:
    if isinstance(value, str):
        return escape(value)
    return "".join(f"<{name}>{xml(content)}</{name}>" for name, content in value.items())
