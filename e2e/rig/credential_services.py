"""SSO and a container's credential agent. Each hands out keys of its own, so a token shows where they came from."""

import json
import threading
import time
from http.server import ThreadingHTTPServer

from rig.sts_server import QuietHandler

SSO_KEY, CONTAINER_KEY = "RIGSSOKEY", "RIGCONTAINERKEY"


class CredentialServices(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(QuietHandler):
    def do_GET(self) -> None:
        end = int(time.time()) + 3600
        answer: dict[str, object]
        if self.path.startswith("/federation/credentials"):
            keys = {"accessKeyId": SSO_KEY, "secretAccessKey": "made-up", "sessionToken": "made-up"}
            answer = {"roleCredentials": {**keys, "expiration": end * 1000}}
        else:
            expiration = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(end))
            answer = {"AccessKeyId": CONTAINER_KEY, "SecretAccessKey": "made-up", "Token": "made-up"}
            answer["Expiration"] = expiration
        self.reply(200, json.dumps(answer).encode(), "application/json")
