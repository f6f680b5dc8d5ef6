"""Whom a provider block signs as. The slow test asks the real aws provider the same questions."""

from dataclasses import dataclass, field

import pytest

from rig import tokens
from rig.cluster import Cluster
from rig.identities import ADMIN, CI, DEPLOY, INNER, PARTNER, STATE, WEB_IDENTITY_TOKEN, User
from rig.shell import Shell
from rig.sts import Sts
from rig.sts_server import StsServer
from rig.terraform import Module, provider_block, save_token


@dataclass(frozen=True)
class Case:
    arguments: str
    signer: str
    env: dict[str, str] = field(default_factory=dict)


def keys(user: User) -> str:
    return f'access_key = "{user.key}"\nsecret_key = "{user.secret}"\n'


def block(name: str, **arguments: str) -> str:
    return f"{name} {{\n" + "".join(f'{key} = "{value}"\n' for key, value in arguments.items()) + "}\n"


def web_identity(**token: str) -> str:
    return block("assume_role_with_web_identity", role_arn=DEPLOY.arn, **token)


WEB_IDENTITY_ENV = {"AWS_ROLE_ARN": DEPLOY.arn, "AWS_WEB_IDENTITY_TOKEN_FILE": "jwt"}
CASES = {
    "environment keys beat AWS_PROFILE": Case("", "admin", ADMIN.env | {"AWS_PROFILE": "state"}),
    "keys beat the environment and its session token": Case(
        keys(ADMIN), "admin", STATE.env | {"AWS_SESSION_TOKEN": "stray"}
    ),
    "keys beat profile": Case(keys(ADMIN) + 'profile = "state"', "admin"),
    "profile beats environment keys": Case('profile = "deploy"', "deploy", STATE.env),
    "empty strings are not set": Case('profile = ""\naccess_key = ""\nassume_role {}', "admin", ADMIN.env),
    "environment web identity beats AWS_PROFILE": Case("", "deploy", WEB_IDENTITY_ENV | {"AWS_PROFILE": "admin"}),
    "web identity beats environment keys": Case(web_identity(web_identity_token_file="jwt"), "deploy", STATE.env),
    "a role on top of web identity": Case(
        web_identity(web_identity_token=WEB_IDENTITY_TOKEN) + block("assume_role", role_arn=INNER.arn), "inner"
    ),
    "a chain in order": Case(
        block("assume_role", role_arn=DEPLOY.arn) + block("assume_role", role_arn=INNER.arn), "inner", CI.env
    ),
    "a role on top of a profile's role": Case(
        'profile = "deploy"\n' + block("assume_role", role_arn=INNER.arn), "inner"
    ),
    "an external id": Case(
        block("assume_role", role_arn=PARTNER.arn, external_id=str(PARTNER.external_id)), "partner", CI.env
    ),
    "the later shared file wins": Case(
        'profile = "state"\nshared_credentials_files = ["~/.aws/credentials", "more"]', "admin"
    ),
}
EACH_CASE = pytest.mark.parametrize("case", CASES.values(), ids=CASES.keys())


def applied(shell: Shell, env: dict[str, str], *parts: str) -> Module:
    module = Module(shell)
    (module.folder / "jwt").write_text(WEB_IDENTITY_TOKEN)
    (module.folder / "more").write_text(
        f"[state]\naws_access_key_id = {ADMIN.key}\naws_secret_access_key = {ADMIN.secret}\n"
    )
    module.env |= env
    module.write(*parts)
    module.init()
    module.apply()
    return module


def signed(shell: Shell, arguments: str, env: dict[str, str]) -> str:
    return applied(shell, env, provider_block(arguments), save_token()).token()


@EACH_CASE
def test_signer(shell: Shell, cluster: Cluster, case: Case) -> None:
    assert str(cluster.username(signed(shell, case.arguments, case.env))).split(":")[0] == case.signer


@pytest.mark.slow
@EACH_CASE
def test_the_aws_provider_agrees(shell: Shell, cluster: Cluster, case: Case) -> None:
    configuration = f"""
        provider "aws" {{
          {case.arguments}
          skip_requesting_account_id = true
        }}
        data "aws_eks_cluster_auth" "eks" {{ name = "demo" }}
        output "token" {{ value = nonsensitive(data.aws_eks_cluster_auth.eks.token) }}
    """
    token = applied(shell, case.env, configuration).run("output", "-raw", "token").stdout
    assert str(cluster.username(token)).split(":")[0] == case.signer


def test_every_role_argument_reaches_sts(shell: Shell, sts: Sts) -> None:
    arguments = f"""
        assume_role {{
          role_arn            = "{DEPLOY.arn}"
          session_name        = "pipeline"
          duration            = "20m"
          policy              = "{{}}"
          policy_arns         = ["arn:aws:iam::aws:policy/ReadOnlyAccess"]
          source_identity     = "someone"
          tags                = {{ team = "" }}
          transitive_tag_keys = ["team"]
        }}
    """
    signed(shell, arguments, CI.env)
    assert sts.calls_to("AssumeRole")[-1].parameters == {
        "Version": "2011-06-15",
        "RoleArn": DEPLOY.arn,
        "RoleSessionName": "pipeline",
        "DurationSeconds": "1200",
        "Policy": "{}",
        "PolicyArns.member.1.arn": "arn:aws:iam::aws:policy/ReadOnlyAccess",
        "SourceIdentity": "someone",
        "Tags.member.1.Key": "team",
        "Tags.member.1.Value": "",
        "TransitiveTagKeys.member.1": "team",
    }


def test_a_custom_endpoint_assumes_roles_but_is_not_signed(shell: Shell, sts: Sts, sts_server: StsServer) -> None:
    arguments = block("endpoints", sts=sts_server.url) + block("assume_role", role_arn=DEPLOY.arn)
    token = signed(shell, arguments + 'sts_region = "us-east-2"\nuse_fips_endpoint = true', CI.env)
    assert {f"http://{call.host}" for call in sts.calls} == {sts_server.url}
    assert tokens.signed_url(token).startswith("https://sts-fips.us-east-2.amazonaws.com/")


def test_skipping_validation_makes_no_call(shell: Shell, sts: Sts) -> None:
    assert tokens.signing_key(signed(shell, "skip_credentials_validation = true", ADMIN.env)) == ADMIN.key
    assert sts.calls == []


def test_nothing_is_cached(shell: Shell) -> None:
    signed(shell, 'profile = "deploy"', {})
    written = {path.relative_to(shell.home).parts[0] for path in shell.home.rglob("*") if path.is_file()}
    assert written <= {".aws", "mirror", ".terraform.d"}
    assert {path.name for path in (shell.home / ".aws").iterdir()} == {"config", "credentials"}
