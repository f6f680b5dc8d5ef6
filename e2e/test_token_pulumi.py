"""The kubeconfigs that pulumi-eks writes, in a shell that holds the state bucket's keys.

The Pulumi CLI is not run: kubectl stands in for its Kubernetes provider, which runs the same exec entry.
"""

import base64
import hashlib
import json
import os
from typing import Any

import boto3
import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from rig.cluster import Cluster
from rig.identities import ADMIN, CI, CLUSTER, DEPLOY, REGION, STATE, User
from rig.shell import Shell

VERSION = "client.authentication.k8s.io/v1beta1"
PASSPHRASE = "made-up passphrase"
AMBIENT = STATE.env | {"PULUMI_CONFIG_PASSPHRASE": PASSPHRASE}
WHOAMI = ("kubectl", "auth", "whoami", "--output=json")
UNDER_EXEC = ("eksplain", "exec", "--pulumi-stack", "dev", "--")


def exec_entry(release: tuple[int, int], role: str | None, profile: str | None) -> dict[str, Any]:
    """As that release writes it. From 2.3 on, the exported kubeconfig is the form without a profile."""
    args = ["eks", "get-token", "--cluster-name", CLUSTER]
    env = [{"name": "KUBERNETES_EXEC_INFO", "value": json.dumps({"apiVersion": VERSION})}]
    if release >= (3, 2):
        args = ["--region", REGION, *args]
    if release >= (2, 4):
        args += ["--output", "json"]
    if role:
        args += ["--role", role]
    if profile and release >= (3, 1):
        args += ["--profile", profile]
    elif profile:
        env.append({"name": "AWS_PROFILE", "value": profile})
    return {"exec": {"apiVersion": VERSION, "command": "aws", "args": args, "env": env}}


def encode(data: bytes) -> str:
    return base64.b64encode(data).decode()


def seal(key: bytes, text: str) -> str:
    nonce = os.urandom(12)
    return f"v1:{encode(nonce)}:{encode(AESGCM(key).encrypt(nonce, text.encode(), None))}"


def write_stack(shell: Shell, header: str, key: bytes, user: User, more: str = "") -> None:
    (shell.cwd / "Pulumi.yaml").write_text("name: app\nruntime: nodejs\n")
    (shell.cwd / "Pulumi.dev.yaml").write_text(
        f"{header}\nconfig:\n  aws:region: {REGION}\n  aws:accessKey: {user.key}\n"
        f"  aws:secretKey:\n    secure: {seal(key, user.secret)}\n{more}"
    )


@pytest.fixture(scope="module")
def passphrase() -> tuple[str, bytes]:
    """A stack file's first line, and the key that it stands for."""
    salt = os.urandom(8)
    key = hashlib.pbkdf2_hmac("sha256", PASSPHRASE.encode(), salt, 1_000_000)
    return f"encryptionsalt: v1:{encode(salt)}:{seal(key, 'pulumi')}", key


def username(output: str) -> str:
    return str(json.loads(output)["status"]["userInfo"]["username"])


@pytest.mark.parametrize("profile", [None, STATE.profile])
@pytest.mark.parametrize("role", [None, DEPLOY.arn], ids=["no role", "role"])
@pytest.mark.parametrize("release", [(0, 40), (2, 4), (3, 1), (3, 2)], ids=str)
def test_refused_with_the_real_aws_and_admitted_under_exec(
    cluster: Cluster,
    shell: Shell,
    passphrase: tuple[str, bytes],
    release: tuple[int, int],
    role: str | None,
    profile: str | None,
) -> None:
    shell.install_aws_cli()
    cluster.kubeconfig(shell.home / ".kube/config", exec_entry(release, role, profile))
    write_stack(shell, *passphrase, ADMIN)

    refusal = shell.run(*WHOAMI, env=AMBIENT, status=1).stderr
    assert ("AccessDenied" if role else "You must be logged in") in refusal
    admitted = username(shell.run(*UNDER_EXEC, *WHOAMI, env=AMBIENT).stdout)
    assert admitted == ("deploy:EKSGetTokenAuth" if role else "admin")


@pytest.mark.parametrize("role", [None, DEPLOY.arn], ids=["no role", "the same role"])
def test_the_stacks_role_signs_in(
    cluster: Cluster, shell: Shell, passphrase: tuple[str, bytes], role: str | None
) -> None:
    cluster.kubeconfig(shell.home / ".kube/config", exec_entry((3, 2), role, None))
    write_stack(shell, *passphrase, CI, f"  aws:assumeRoles:\n    - roleArn: {DEPLOY.arn}\n      sessionName: stack\n")
    env = AMBIENT | {"AWS_SESSION_TOKEN": "stray"}
    assert username(shell.run(*UNDER_EXEC, *WHOAMI, env=env).stdout) == "deploy:stack"


def test_the_state_backend_keeps_the_ambient_keys(shell: Shell, passphrase: tuple[str, bytes]) -> None:
    shell.install_aws_cli()
    write_stack(shell, *passphrase, ADMIN)
    assert STATE.arn in shell.run(*UNDER_EXEC, "aws", "sts", "get-caller-identity", env=AMBIENT).stdout


def test_awskms_secrets(cluster: Cluster, shell: Shell, moto_url: str) -> None:
    kms = boto3.client("kms", REGION, endpoint_url=moto_url, aws_access_key_id=STATE.key, aws_secret_access_key="x")
    key_id, key = kms.create_key()["KeyMetadata"]["KeyId"], os.urandom(32)
    blob = kms.encrypt(KeyId=key_id, Plaintext=key, EncryptionContext={"team": "a"})["CiphertextBlob"]
    url = f"awskms://{key_id}?region={REGION}&endpoint={moto_url}&context_team=a"
    write_stack(shell, f"secretsprovider: {url}\nencryptedkey: {encode(blob)}", key, ADMIN)
    cluster.kubeconfig(shell.home / ".kube/config", exec_entry((3, 2), None, None))
    assert username(shell.run(*UNDER_EXEC, *WHOAMI, env=STATE.env).stdout) == "admin"
