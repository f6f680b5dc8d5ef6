"""The made-up accounts, users and roles that the rig knows."""

from dataclasses import dataclass

REGION = "us-west-2"
CLUSTER = "demo"
CLUSTER_ACCOUNT = "111111111111"
OTHER_ACCOUNT = "222222222222"


@dataclass(frozen=True)
class User:
    profile: str
    key: str
    secret: str
    account: str = CLUSTER_ACCOUNT

    @property
    def arn(self) -> str:
        return f"arn:aws:iam::{self.account}:user/{self.profile}"

    @property
    def env(self) -> dict[str, str]:
        return {"AWS_ACCESS_KEY_ID": self.key, "AWS_SECRET_ACCESS_KEY": self.secret}


@dataclass(frozen=True)
class Role:
    """Trusts its own account, under the conditions given. The cluster knows a session as `NAME:SESSION`."""

    name: str
    external_id: str | None = None
    needs_mfa: bool = False
    only_from: "Role | None" = None

    @property
    def arn(self) -> str:
        return f"arn:aws:iam::{CLUSTER_ACCOUNT}:role/{self.name}"


# The cluster admits ADMIN. It does not know CI, who may assume the roles, nor STATE, who may not.
ADMIN = User("admin", "RIGKEYADMIN000000001", "made-up/admin+secret")
CI = User("ci", "RIGKEYCI000000000001", "made-up/ci+secret")
STATE = User("state", "RIGKEYSTATE000000001", "made-up/state+secret", OTHER_ACCOUNT)
USERS = (ADMIN, CI, STATE)

DEPLOY = Role("deploy")
PARTNER = Role("partner", external_id="rig-external-id")
GUARDED = Role("guarded", needs_mfa=True)
INNER = Role("inner", only_from=DEPLOY)
ROLES = (DEPLOY, PARTNER, GUARDED, INNER)

MFA_SERIAL = f"arn:aws:iam::{CLUSTER_ACCOUNT}:mfa/ci"
MFA_CODE = "123456"
WEB_IDENTITY_TOKEN = "made-up.web-identity.token"
