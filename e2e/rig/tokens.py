"""EKS tokens, taken apart and made with botocore."""

import base64
from datetime import UTC, datetime, timedelta
from unittest import mock
from urllib.parse import parse_qsl, urlsplit

from botocore.auth import SigV4QueryAuth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from rig.identities import ADMIN, CLUSTER, REGION, User

PREFIX = "k8s-aws-v1."


def encode(url: str) -> str:
    return PREFIX + base64.urlsafe_b64encode(url.encode()).decode().rstrip("=")


def signed_url(token: str) -> str:
    return base64.urlsafe_b64decode(token.removeprefix(PREFIX) + "==").decode()


def signed_query(token: str) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(signed_url(token)).query))


def signing_key(token: str) -> str:
    return signed_query(token)["X-Amz-Credential"].split("/")[0]


def mint(
    user: User = ADMIN,
    *,
    age_seconds: int = 0,
    cluster: str = CLUSTER,
    host: str = f"sts.{REGION}.amazonaws.com",
    region: str = REGION,
) -> str:
    url = f"https://{host}/?Action=GetCallerIdentity&Version=2011-06-15"
    request = AWSRequest("GET", url, {"x-k8s-aws-id": cluster})
    signed_at = datetime.now(UTC) - timedelta(seconds=age_seconds)
    with mock.patch("botocore.auth.get_current_datetime", return_value=signed_at):
        SigV4QueryAuth(Credentials(user.key, user.secret), "sts", region, 60).add_auth(request)
    return encode(request.url)
