"""Stands between the API server and the authenticator, whose packaged build knows only the global STS host.

It swaps a token's regional host for the global one and tells the stand-in which host was signed. The list of
regional hosts is therefore ours; format, age, parameters and mapping are still judged by the real authenticator.
"""

import json
import ssl
import threading
from contextlib import closing, suppress
from http.client import HTTPSConnection
from http.server import ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from rig import tokens
from rig.sts import GLOBAL_HOST, REGIONAL_HOST
from rig.sts_server import QuietHandler, StsServer


class HostShim(ThreadingHTTPServer):
    def __init__(self, sts_server: StsServer, authenticator_port: int, authenticator_certificate: Path) -> None:
        super().__init__(("127.0.0.1", 0), ShimHandler)
        self._sts = sts_server.sts
        self._authenticator_port = authenticator_port
        self._trust = ssl.create_default_context(cafile=authenticator_certificate)
        self._trust.check_hostname = False  # its one self-signed certificate is pinned instead
        self.socket = sts_server.authority.server_context("127.0.0.1").wrap_socket(self.socket, server_side=True)
        self.url = f"https://127.0.0.1:{self.server_port}/authenticate"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def review(self, body: bytes) -> tuple[int, bytes]:
        review = json.loads(body)
        with suppress(ValueError, KeyError):  # a malformed token is the authenticator's to refuse
            review["spec"]["token"] = self._with_global_host(review["spec"]["token"])
        connection = HTTPSConnection("127.0.0.1", self._authenticator_port, context=self._trust, timeout=30)
        with closing(connection):
            connection.request("POST", "/authenticate", json.dumps(review))
            response = connection.getresponse()
            return response.status, response.read()

    def _with_global_host(self, token: str) -> str:
        url = tokens.signed_url(token)
        host = urlsplit(url).netloc
        # Encoding anew must not repair a fault, such as padding, that the authenticator would refuse.
        if tokens.encode(url) != token or not REGIONAL_HOST.fullmatch(host):
            return token
        self._sts.signed_hosts[tokens.signed_query(token)["X-Amz-Signature"]] = host
        return tokens.encode(url.replace(host, GLOBAL_HOST, 1))


class ShimHandler(QuietHandler):
    server: HostShim

    def do_POST(self) -> None:
        self.reply(*self.server.review(self.read_body()), "application/json")
