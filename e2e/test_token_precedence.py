"""Wherever credentials compete, `eksplain token` signs as the real AWS CLI v2 does, or fails where that fails."""

import hashlib
import json
from collections.abc import Iterator

import pytest

from rig import tokens
from rig.credential_services import CONTAINER_KEY, SSO_KEY, CredentialServices
from rig.identities import ADMIN, CI, CLUSTER, DEPLOY, INNER, PARTNER, STATE, WEB_IDENTITY_TOKEN
from rig.shell import Shell
from rig.sts import Sts

PROCESS_KEY, CONFIG_KEY, FILE_KEY, DEFAULT_KEY = "RIGPROCESSKEY", "RIGCONFIGKEY", "RIGFILEKEY", "RIGDEFAULTKEY"
PROCESS = f"""credential_process = echo '{{"Version": 1, "AccessKeyId": "{PROCESS_KEY}", "SecretAccessKey": "x"}}'"""
SSO = "sso_session = work\nsso_account_id = 111111111111\nsso_role_name = Admin"
CONFIG = f"""
[profile empty]
output = json
[profile process]
{PROCESS}
[profile keys-and-process]
{PROCESS}
[profile config-keys-and-process]
{PROCESS}
aws_access_key_id = {CONFIG_KEY}
aws_secret_access_key = x
[profile keys-and-sso]
{SSO}
[profile sso-and-process]
{SSO}
{PROCESS}
[profile role-and-keys]
role_arn = {DEPLOY.arn}
[profile from-environment]
role_arn = {DEPLOY.arn}
credential_source = Environment
[profile chain]
role_arn = {INNER.arn}
source_profile = deploy
[profile web]
role_arn = {DEPLOY.arn}
web_identity_token_file = jwt
[profile config-keys]
  aws_access_key_id : {CONFIG_KEY}
  AWS_Secret_Access_Key = x
[sso-session work]
sso_region = us-west-2
sso_start_url = https://example.invalid/start
"""

KEYS = STATE.env
WEB = {"AWS_ROLE_ARN": PARTNER.arn, "AWS_WEB_IDENTITY_TOKEN_FILE": "jwt"}
CONTAINER = {"AWS_CONTAINER_CREDENTIALS_FULL_URI": "{services}/container"}
WITH_DEFAULT = {"AWS_SHARED_CREDENTIALS_FILE": "with-default"}


def profile(name: str) -> dict[str, str]:
    return {"AWS_PROFILE": name}


# The environment, the flags, and the key or role that signs. None stands for a failure.
CASES: dict[str, tuple[dict[str, str], str, str | None]] = {
    "keys, AWS_PROFILE": (KEYS | profile("admin"), "", STATE.key),
    "keys, named profile": (KEYS, "--profile admin", ADMIN.key),
    "keys, named default": (KEYS | WITH_DEFAULT, "--profile default", DEFAULT_KEY),
    "keys, named empty profile": (KEYS, "--profile empty", None),
    "keys, named empty profile, container": (KEYS | CONTAINER, "--profile empty", CONTAINER_KEY),
    "keys, missing AWS_PROFILE": (KEYS | profile("missing"), "", None),
    "keys, empty AWS_PROFILE": (KEYS | profile(""), "", None),
    "keys, web identity": (KEYS | WEB, "", STATE.key),
    "keys, role flag": (CI.env | profile("state"), f"--role {DEPLOY.arn}", "deploy"),
    "keys, named credential_source": (CI.env, "--profile from-environment", "deploy"),
    "keys, named process": (KEYS, "--profile process", PROCESS_KEY),
    "keys, AWS_PROFILE process": (KEYS | profile("process"), "", STATE.key),
    "empty keys": (dict.fromkeys(KEYS, "") | profile("admin"), "", ADMIN.key),
    "key id alone": ({"AWS_ACCESS_KEY_ID": STATE.key} | profile("admin"), "", None),
    "legacy key names": ({"AWS_ACCESS_KEY": CI.key, "AWS_SECRET_KEY": CI.secret} | profile("admin"), "", ADMIN.key),
    "web identity, AWS_PROFILE keys": (WEB | profile("admin"), "", "partner"),
    "web identity, AWS_PROFILE role": (WEB | profile("deploy"), "", "deploy"),
    "web identity, AWS_PROFILE process": (WEB | profile("process"), "", "partner"),
    "web identity, AWS_PROFILE web identity": (WEB | profile("web"), "", "partner"),
    "web identity, named keys": (WEB, "--profile admin", ADMIN.key),
    "web identity, named web identity": (WEB, "--profile web", "deploy"),
    "web identity, container": (WEB | CONTAINER, "", "partner"),
    "default profile, container": (WITH_DEFAULT | CONTAINER, "", DEFAULT_KEY),
    "file keys, process": ({}, "--profile keys-and-process", FILE_KEY),
    "config keys, process": ({}, "--profile config-keys-and-process", PROCESS_KEY),
    "config keys, indented": ({}, "--profile config-keys", CONFIG_KEY),
    "file keys, SSO": ({}, "--profile keys-and-sso", SSO_KEY),
    "SSO, process": ({}, "--profile sso-and-process", SSO_KEY),
    "role with own keys, no source": ({}, "--profile role-and-keys", None),
    "role chain": (KEYS, "--profile chain", "inner"),
    "AWS_PROFILE, AWS_DEFAULT_PROFILE": (profile("admin") | {"AWS_DEFAULT_PROFILE": "ci"}, "", ADMIN.key),
    "AWS_DEFAULT_PROFILE": ({"AWS_DEFAULT_PROFILE": "ci"}, "", CI.key),
    "nothing": ({}, "", None),
}


@pytest.fixture(scope="module")
def services() -> Iterator[str]:
    with CredentialServices() as server:
        yield server.url
        server.shutdown()


def write_files(shell: Shell) -> None:
    def keys(name: str, key: str) -> str:
        return f"[{name}]\naws_access_key_id = {key}\naws_secret_access_key = x\n"

    with (shell.home / ".aws/config").open("a") as config:
        config.write(CONFIG)
    with (shell.home / ".aws/credentials").open("a") as credentials:
        credentials.writelines(keys(name, FILE_KEY) for name in ("keys-and-process", "keys-and-sso", "role-and-keys"))
    (shell.cwd / "with-default").write_text(keys("default", DEFAULT_KEY))
    (shell.cwd / "jwt").write_text(WEB_IDENTITY_TOKEN)
    login = shell.home / f".aws/sso/cache/{hashlib.sha1(b'work').hexdigest()}.json"
    login.parent.mkdir(parents=True)
    login.write_text(json.dumps({"accessToken": "made-up", "expiresAt": "2999-01-01T00:00:00Z"}))


@pytest.mark.parametrize("case", CASES)
def test_signs_as_the_aws_cli_does(case: str, shell: Shell, sts: Sts, services: str) -> None:
    variables, flags, expected = CASES[case]
    env = {name: value.format(services=services) for name, value in variables.items()}
    env["AWS_ENDPOINT_URL_SSO"] = services
    shell.install_aws_cli()
    write_files(shell)

    def signer(*command: str) -> tuple[str | None, list[tuple[str, str | None]]]:
        """The key or role that signed, and who asked STS for what on the way."""
        sts.calls.clear()
        done = shell.run(*command, "--cluster-name", CLUSTER, *flags.split(), env=env, status=None)
        if done.returncode:
            return None, []
        key = tokens.signing_key(json.loads(done.stdout)["status"]["token"])
        role = sts.callers[key].role if key in sts.callers else None
        calls = [(call.action, call.caller and call.caller.partition("/botocore-session")[0]) for call in sts.calls]
        return role.name if role else key, calls

    theirs = signer("aws", "eks", "get-token")
    assert theirs[0] == expected
    assert signer("eksplain", "token") == theirs
