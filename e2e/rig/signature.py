"""Reads a SigV4 signature and recomputes it with botocore, which shares no code with eksplain."""

import hmac
import re
from dataclasses import dataclass
from datetime import datetime
from email.message import Message
from urllib.parse import parse_qsl, urlsplit

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

AUTHORIZATION = re.compile(r"(\S+) Credential=(\S+?), ?SignedHeaders=(\S+?), ?Signature=(\w+)")


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    headers: Message
    body: bytes

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @property
    def parameters(self) -> dict[str, str]:
        return self.query | dict(parse_qsl(self.body.decode(errors="replace"), keep_blank_values=True))


@dataclass(frozen=True)
class Signature:
    value: str
    key: str
    region: str
    service: str
    date: str
    signed_headers: list[str]
    session_token: str

    @staticmethod
    def of(request: Request, only_for: str | None = "sts") -> "Signature":
        """Raises ValueError unless the query or the headers hold a signature, and one for that service."""
        query = request.query
        if "X-Amz-Signature" in query:
            fields = ("Algorithm", "Credential", "SignedHeaders", "Signature", "Date", "Security-Token")
            algorithm, scope, signed, value, date, token = (query.get(f"X-Amz-{field}", "") for field in fields)
        elif match := AUTHORIZATION.fullmatch(request.headers.get("Authorization", "")):
            algorithm, scope, signed, value = match.groups()
            date, token = request.headers.get("X-Amz-Date", ""), request.headers.get("X-Amz-Security-Token", "")
        else:
            raise ValueError("the request is not signed")
        key, day, region, service, tail = scope.split("/")
        if (algorithm, day, service, tail) != ("AWS4-HMAC-SHA256", date[:8], only_for or service, "aws4_request"):
            raise ValueError(f"bad credential scope {scope}")
        if "host" not in signed.split(";"):
            raise ValueError("the host is not signed")
        return Signature(value, key, region, service, date, signed.split(";"), token)

    @property
    def signed_at(self) -> float:
        return datetime.fromisoformat(self.date).timestamp()

    def matches(self, request: Request, host: str, secret: str) -> bool:
        headers = {name: host if name == "host" else request.headers.get(name, "") for name in self.signed_headers}
        query = {name: value for name, value in request.query.items() if name != "X-Amz-Signature"}
        url = f"https://{host}{urlsplit(request.target).path}"
        rebuilt = AWSRequest(request.method, url, headers, request.body, query)
        rebuilt.context["timestamp"] = self.date
        signer = SigV4Auth(Credentials(self.key, secret), self.service, self.region)
        signer.headers_to_sign = lambda request: request.headers  # exactly those that the client named
        text = signer.string_to_sign(rebuilt, signer.canonical_request(rebuilt))
        return hmac.compare_digest(signer.signature(text, rebuilt).encode(), self.value.encode())
