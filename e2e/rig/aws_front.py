"""One endpoint before moto and the stand-ins, which records calls, pages replies, and fails as a test asks."""

import json
import threading
import time
import urllib.error
import urllib.request
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from http.server import ThreadingHTTPServer
from typing import Any
from urllib.parse import urlencode, urlsplit

import botocore.session

from rig.identities import CLUSTER_ACCOUNT, OTHER_ACCOUNT
from rig.signature import Request, Signature
from rig.stand_ins import StandIns, eks_operation
from rig.sts import Sts
from rig.sts_server import QuietHandler

type Reply = tuple[int, bytes]

XML_SERVICES = ("ec2", "iam")
DENIALS = {"ec2": (403, "UnauthorizedOperation"), "iam": (403, "AccessDenied")}
THROTTLES = {"ec2": (503, "RequestLimitExceeded"), "iam": (400, "Throttling")}


@dataclass(frozen=True)
class Call:
    action: str
    account: str
    is_later_page: bool


@cache
def paging(action: str) -> dict[str, Any] | None:
    service, operation = action.split(":")
    try:
        return dict(botocore.session.get_session().get_paginator_model(service).get_paginator(operation))
    except ValueError:
        return None


def refusal(service: str, status: int, code: str) -> Reply:
    error = f"<Error><Code>{code}</Code><Message>refused by the rig</Message></Error>"
    bodies = {"ec2": f"<Response><Errors>{error}</Errors></Response>", "iam": f"<ErrorResponse>{error}</ErrorResponse>"}
    return status, bodies.get(service, json.dumps({"__type": code, "message": "refused by the rig"})).encode()


class AwsFront(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, moto_url: str, sts: Sts) -> None:
        super().__init__(("127.0.0.1", 0), FrontHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.stand_ins = StandIns()
        # moto picks the id of a new member of an organization, so this one stands for the cluster's account there.
        self.member_id = CLUSTER_ACCOUNT
        self.page_size, self.delay = 1, 0.0
        # When set, moto is asked each thing once, so that its speed is no part of a benchmark.
        self.remembered: dict[object, Reply] | None = None
        self._moto_url, self._sts, self._moto_turn = moto_url, sts, threading.Lock()
        self.reset()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reset(self) -> None:
        self.calls: list[Call] = []
        # By action, or by service. A throttled action is refused as often as it is counted.
        self.denied: set[str] = set()
        self.stalled: set[str] = set()
        self.throttled: Counter[str] = Counter()

    def answer(self, request: Request) -> Reply:
        signature = Signature.of(request, only_for=None)
        service, caller = signature.service, self._sts.callers[signature.key]
        if not signature.matches(request, request.headers["Host"], caller.secret):
            return refusal(service, 403, "SignatureDoesNotMatch")
        operation, path = request.parameters.get("Action", request.headers.get("X-Amz-Target", "")), {"": ""}
        if service == "eks":
            operation, path = eks_operation(request.method, request.target)
        action = f"{service}:{operation.rpartition('.')[2]}"
        parameters = request.parameters if service in (*XML_SERVICES, "eks") else json.loads(request.body)
        token = parameters.get((paging(action) or {}).get("input_token", ""))
        self.calls.append(Call(action, caller.account, token is not None))

        time.sleep(30 if {action, service} & self.stalled else self.delay)
        for_manager = service == "organizations" and operation.rpartition(".")[2] != "DescribeOrganization"
        if {action, service} & self.denied or (for_manager and caller.account != OTHER_ACCOUNT):
            return refusal(service, *DENIALS.get(service, (400, "AccessDeniedException")))
        if self.throttled[action] > 0:
            self.throttled[action] -= 1
            return refusal(service, *THROTTLES.get(service, (400, "ThrottlingException")))
        if service in XML_SERVICES:
            return self._whole(action, path, self._limited(action, request), caller.account)
        whole = replace(request, target=urlsplit(request.target).path)
        if service != "eks" and token:
            whole = replace(whole, body=json.dumps({k: v for k, v in parameters.items() if v != token}).encode())
        status, body = self._whole(action, path, whole, caller.account)
        return status, self._page(action, body, token) if status == 200 else body

    def _limited(self, action: str, request: Request) -> Request:
        """moto pages these itself."""
        limit = (paging(action) or {}).get("limit_key")
        return (
            replace(request, body=urlencode(request.parameters | {limit: self.page_size}).encode())
            if limit
            else request
        )

    def _page(self, action: str, body: bytes, token: str | None) -> bytes:
        if not (pages := paging(action)):
            return body
        reply, start = json.loads(body), int((token or "0").removeprefix("after-"))
        items, end = reply.get(pages["result_key"], []), start + self.page_size
        reply[pages["result_key"]] = items[start:end]
        if end < len(items):
            reply |= {pages["output_token"]: f"after-{end}", "Truncated": True}
        return json.dumps(reply).encode()

    def _whole(self, action: str, path: dict[str, str], request: Request, account: str) -> Reply:
        if (body := self.stand_ins.answer(action, path)) is not None:
            return 200, body
        if action.startswith("organizations:"):
            asked = replace(request, body=request.body.replace(CLUSTER_ACCOUNT.encode(), self.member_id.encode()))
            return self._ask_moto(asked, self.member_id if account == CLUSTER_ACCOUNT else account)
        status, body = self._ask_moto(request, account)
        is_cluster = (action, status) == ("eks:DescribeCluster", 200)
        return status, self.stand_ins.complete_cluster(body) if is_cluster else body

    def _ask_moto(self, request: Request, account: str) -> Reply:
        key = (request.target, request.headers.get("X-Amz-Target"), request.body, account)
        if self.remembered is not None and key in self.remembered:
            return self.remembered[key]
        headers = {name: value for name, value in request.headers.items() if name.lower() != "content-length"}
        headers["x-moto-account-id"] = account
        asked = urllib.request.Request(self._moto_url + request.target, request.body or None, headers)
        try:
            # moto's backends are not safe for threads.
            with self._moto_turn, urllib.request.build_opener(urllib.request.ProxyHandler({})).open(asked) as response:
                reply = response.status, response.read()
        except urllib.error.HTTPError as error:
            body, code = error.read(), error.headers.get("x-amzn-ErrorType")
            reply = (
                refusal("json", error.code, code) if code and not body.lstrip().startswith(b"<") else (error.code, body)
            )
        if self.remembered is not None:
            self.remembered[key] = reply
        return reply


class FrontHandler(QuietHandler):
    server: AwsFront

    def do_POST(self) -> None:
        status, body = self.server.answer(Request(self.command, self.path, self.headers, self.read_body()))
        with suppress(OSError):  # a client that timed out has gone
            self.reply(status, body, "text/xml" if body.lstrip().startswith(b"<") else "application/json")

    do_GET = do_POST
