"""kubectl signs in through `eksplain token`."""

import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any

import pytest

from rig import tokens
from rig.cluster import Cluster
from rig.host import eksplain_binary
from rig.identities import ADMIN, CI, CLUSTER, DEPLOY, GUARDED, MFA_CODE, MFA_SERIAL, PARTNER, STATE
from rig.shell import Shell
from rig.sts import Sts

TOKEN = ("token", "--cluster-name", CLUSTER)


def sign_in(
    cluster: Cluster, shell: Shell, command: str, *args: str, env: Mapping[str, str], version: str = "v1"
) -> str:
    plugin = {
        "apiVersion": f"client.authentication.k8s.io/{version}",
        "interactiveMode": "Never",
        "command": command,
        "args": args,
    }
    cluster.kubeconfig(shell.home / ".kube/config", {"exec": plugin})
    review = json.loads(shell.run("kubectl", "auth", "whoami", "--output=json", env=env).stdout)
    return str(review["status"]["userInfo"]["username"])


@pytest.mark.parametrize("version", ["v1", "v1beta1"])
def test_with_keys(cluster: Cluster, shell: Shell, version: str) -> None:
    assert sign_in(cluster, shell, "eksplain", *TOKEN, env=ADMIN.env, version=version) == "admin"


def test_with_a_profile_over_other_keys(cluster: Cluster, shell: Shell) -> None:
    assert sign_in(cluster, shell, "eksplain", *TOKEN, "--profile", "admin", env=STATE.env) == "admin"


def test_with_assumed_roles(cluster: Cluster, shell: Shell) -> None:
    assert sign_in(cluster, shell, "eksplain", *TOKEN, "--profile", "deploy", env={}).startswith("deploy:")
    role = ("--role-arn", PARTNER.arn, "--external-id", str(PARTNER.external_id))
    assert sign_in(cluster, shell, "eksplain", *TOKEN, *role, env=CI.env) == "partner:EKSGetTokenAuth"


def test_under_the_names_of_its_peers(cluster: Cluster, shell: Shell) -> None:
    shell.install(eksplain_binary(), "aws")
    shell.install(eksplain_binary(), "aws-iam-authenticator")
    assert sign_in(cluster, shell, "aws", "eks", "get-token", "--cluster-name", CLUSTER, env=ADMIN.env) == "admin"
    args = ("token", "-i", CLUSTER, "-r", DEPLOY.arn, "-s", "ada")
    assert sign_in(cluster, shell, "aws-iam-authenticator", *args, env=CI.env) == "deploy:ada"


def test_an_mfa_session_serves_kubectl_later(cluster: Cluster, shell: Shell) -> None:
    profile = f"[profile mfa]\nrole_arn = {GUARDED.arn}\nsource_profile = ci\nmfa_serial = {MFA_SERIAL}\n"
    (shell.home / ".aws/config").write_text(profile)
    assert "AccessDenied" in shell.run("eksplain", *TOKEN, "--profile", "mfa", stdin="000000\n", status=2).stderr
    assert "MFA code" in shell.run("setsid", "--wait", "eksplain", *TOKEN, "--profile", "mfa", status=2).stderr
    shell.run("eksplain", *TOKEN, "--profile", "mfa", stdin=f"{MFA_CODE}\n")
    assert sign_in(cluster, shell, "eksplain", *TOKEN, "--profile", "mfa", env={}).startswith("guarded:")


def test_the_reported_expiry_is_within_a_short_session(cluster: Cluster, shell: Shell, sts: Sts) -> None:
    sts.session_seconds = 200
    status = json.loads(shell.run("eksplain", *TOKEN, "--profile", "deploy").stdout)["status"]
    session = sts.callers[tokens.signing_key(status["token"])]
    assert datetime.fromisoformat(status["expirationTimestamp"]).timestamp() < session.expires
    assert cluster.username(status["token"])


def test_the_aws_cli_takes_its_credentials(shell: Shell) -> None:
    shell.install_aws_cli()
    with (shell.home / ".aws/config").open("a") as config:
        config.write(
            "[profile served]\ncredential_process = eksplain token --profile deploy --format credential-process\n"
        )
    assert "assumed-role/deploy/" in shell.run("aws", "sts", "get-caller-identity", "--profile", "served").stdout


def test_whoami_verifies_each_client(cluster: Cluster, shell: Shell) -> None:
    plugin = {"command": "eksplain", "args": [*TOKEN, "--profile", "deploy"]}
    cluster.kubeconfig(shell.home / ".kube/config", {"exec": plugin})
    report = json.loads(shell.run("eksplain", "whoami", "--verify", "--format=json", env=STATE.env, status=1).stdout)
    assert [client["identity"] for client in report["clients"]] == [STATE.arn, STATE.arn, STATE.arn, DEPLOY.arn]


@pytest.mark.parametrize(
    "env",
    [
        {"AWS_REGION": "us-gov-west-1", "AWS_USE_FIPS_ENDPOINT": "true"},
        {"AWS_REGION": "us-east-1", "AWS_USE_FIPS_ENDPOINT": "true", "AWS_USE_DUALSTACK_ENDPOINT": "true"},
        {"AWS_REGION": "cn-north-1", "AWS_USE_DUALSTACK_ENDPOINT": "true"},
        {"AWS_REGION": "eusc-de-east-1", "KUBERNETES_EXEC_INFO": '{"apiVersion":"client.authentication.k8s.io/v1"}'},
        {"AWS_REGION": "us-isob-east-1", "KUBERNETES_EXEC_INFO": "not JSON"},
        {"AWS_REGION": "aws-global", "AWS_SESSION_TOKEN": "needs+escaping/="},
    ],
    ids=lambda env: str(env["AWS_REGION"]),
)
def test_prints_what_the_aws_cli_prints(shell: Shell, env: dict[str, str]) -> None:
    def without_times(*command: str) -> Any:
        credential = json.loads(shell.run(*command, "--cluster-name", CLUSTER, env=ADMIN.env | env).stdout)
        token = credential["status"].pop("token")
        query = tokens.signed_query(token)
        del credential["status"]["expirationTimestamp"], query["X-Amz-Date"], query["X-Amz-Signature"]
        scope = query.pop("X-Amz-Credential").split("/")[2:]
        return credential, tokens.signed_url(token).partition("?")[0], list(query.items()), scope

    shell.install_aws_cli()
    assert without_times("eksplain", "token") == without_times("aws", "eks", "get-token")
