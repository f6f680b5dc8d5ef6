"""The decisions of the STS stand-in. Its error codes imitate the real service; its texts do not."""

import base64
import hashlib
import math
import re
import secrets
import time
from dataclasses import dataclass

from rig.identities import CLUSTER_ACCOUNT, MFA_CODE, MFA_SERIAL, ROLES, USERS, WEB_IDENTITY_TOKEN, Role
from rig.signature import Request, Signature

GLOBAL_HOST = "sts.amazonaws.com"
REGIONAL_HOST = re.compile(r"sts(?:-fips)?\.([a-z]{2,4}(?:-[a-z]+)+-\d+)\.(?:amazonaws\.com|api\.aws)")
SIGNATURE_SECONDS = 900

type Document = dict[str, "str | Document"]


class Refusal(Exception):
    def __init__(self, code: str, message: str, status: int = 403) -> None:
        super().__init__(message)
        self.code, self.status = code, status


@dataclass(frozen=True)
class Caller:
    arn: str
    unique_id: str
    secret: str
    session_token: str = ""
    expires: float = math.inf
    role: Role | None = None

    @property
    def account(self) -> str:
        return self.arn.split(":")[4]


@dataclass(frozen=True)
class Call:
    action: str
    host: str
    caller: str | None
    parameters: dict[str, str]
    error: str | None


def unique_id(prefix: str, arn: str) -> str:
    return prefix + hashlib.sha256(arn.encode()).hexdigest()[:17].upper()


class Sts:
    def __init__(self) -> None:
        self.callers = {user.key: Caller(user.arn, unique_id("AIDA", user.arn), user.secret) for user in USERS}
        # The host that each token was signed for, by signature, where the shim has replaced it.
        self.signed_hosts: dict[str, str] = {}
        self.reset()

    def reset(self) -> None:
        self.calls: list[Call] = []
        # When set, role sessions end this soon, so that a test need not wait 15 minutes for a token to die.
        self.session_seconds: int | None = None
        self._aged_before = 0

    def age_tokens(self) -> None:
        """Treat everything signed so far as more than 15 minutes old."""
        self._aged_before = int(time.time()) + 1
        time.sleep(1.05)  # signatures are dated in whole seconds

    def calls_to(self, action: str) -> list[Call]:
        return [call for call in self.calls if call.action == action]

    def answer(self, request: Request) -> tuple[int, str, Document]:
        """The status, the name of the root element and its content."""
        parameters = {name: value for name, value in request.parameters.items() if not name.startswith("X-Amz-")}
        action, caller, error = parameters.pop("Action", ""), None, None
        try:
            if action != "AssumeRoleWithWebIdentity":
                caller = self._authenticate(request)
            result = self._act(action, caller, parameters)
            return 200, f"{action}Response", {f"{action}Result": result, "ResponseMetadata": {"RequestId": "rig"}}
        except Refusal as refusal:
            error = refusal.code
            details: Document = {"Type": "Sender", "Code": refusal.code, "Message": str(refusal)}
            return refusal.status, "ErrorResponse", {"Error": details, "RequestId": "rig"}
        finally:
            host = request.headers.get("Host", "")
            self.calls.append(Call(action, host, caller.arn if caller else None, parameters, error))

    def _authenticate(self, request: Request) -> Caller:
        try:
            signature = Signature.of(request)
            signed_at = signature.signed_at
        except ValueError as error:
            raise Refusal("IncompleteSignature", str(error), 400) from None
        host = request.headers.get("Host", "")
        if host == GLOBAL_HOST:
            host = self.signed_hosts.get(signature.value, host)
        caller = self.callers.get(signature.key)
        if not caller or caller.session_token != signature.session_token:
            raise Refusal("InvalidClientTokenId", "unknown access key or wrong session token")
        if time.time() > caller.expires:
            raise Refusal("ExpiredToken", "the session has ended")
        regional = REGIONAL_HOST.fullmatch(host)
        if signature.region != (regional[1] if regional else "us-east-1" if host == GLOBAL_HOST else signature.region):
            raise Refusal("SignatureDoesNotMatch", f"the scope does not fit {host}")
        if abs(time.time() - signed_at) > SIGNATURE_SECONDS or signed_at < self._aged_before:
            raise Refusal("SignatureDoesNotMatch", f"signature expired or not yet current: {signature.date}")
        if not signature.matches(request, host, caller.secret):
            raise Refusal("SignatureDoesNotMatch", "the signature differs from the recomputed one")
        return caller

    def _act(self, action: str, caller: Caller | None, parameters: dict[str, str]) -> Document:
        role = next((role for role in ROLES if role.arn == parameters.get("RoleArn")), None)
        if action == "GetCallerIdentity" and caller:
            return {"Account": caller.account, "Arn": caller.arn, "UserId": caller.unique_id}
        if action == "AssumeRole" and caller:
            if not role or not trusts(role, caller, parameters):
                denial = f"is not authorized to perform: sts:AssumeRole on resource: {parameters.get('RoleArn')}"
                raise Refusal("AccessDenied", f"User: {caller.arn} {denial}")
            return self._start_session(role, parameters)
        if action == "AssumeRoleWithWebIdentity":
            if parameters.get("WebIdentityToken", "").strip() != WEB_IDENTITY_TOKEN:
                raise Refusal("InvalidIdentityToken", "the token is not one that the provider issued", 400)
            if not role:
                raise Refusal("AccessDenied", "Not authorized to perform sts:AssumeRoleWithWebIdentity")
            return self._start_session(role, parameters)
        raise Refusal("InvalidAction", f"the stand-in does not serve {action}", 400)

    def _start_session(self, role: Role, parameters: dict[str, str]) -> Document:
        name, seconds = parameters.get("RoleSessionName", ""), parameters.get("DurationSeconds", "3600")
        if not re.fullmatch(r"[\w+=,.@-]{2,64}", name) or not seconds.isdigit() or not 900 <= int(seconds) <= 3600:
            raise Refusal("ValidationError", "bad RoleSessionName or DurationSeconds", 400)
        key = "RIGTMP" + secrets.token_hex(7).upper()
        session = self.callers[key] = Caller(
            arn=f"arn:aws:sts::{CLUSTER_ACCOUNT}:assumed-role/{role.name}/{name}",
            unique_id=f"{unique_id('AROA', role.arn)}:{name}",
            secret=secrets.token_urlsafe(30),
            session_token="+/" + base64.b64encode(secrets.token_bytes(400)).decode(),  # needs URL escaping
            expires=int(time.time()) + (self.session_seconds or int(seconds)),
            role=role,
        )
        return {
            "AssumedRoleUser": {"Arn": session.arn, "AssumedRoleId": session.unique_id},
            "Credentials": {
                "AccessKeyId": key,
                "SecretAccessKey": session.secret,
                "SessionToken": session.session_token,
                "Expiration": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(session.expires)),
            },
        }


def trusts(role: Role, caller: Caller, parameters: dict[str, str]) -> bool:
    has_mfa = (parameters.get("SerialNumber"), parameters.get("TokenCode")) == (MFA_SERIAL, MFA_CODE)
    return (
        caller.account == CLUSTER_ACCOUNT
        and role.external_id in (None, parameters.get("ExternalId"))
        and role.only_from in (None, caller.role)
        and (has_mfa or not role.needs_mfa)
    )
