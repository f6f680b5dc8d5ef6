"""The rig admits and refuses whom it should. Without this, the other tests would prove nothing."""

import json
from dataclasses import replace

import pytest

from rig import tokens
from rig.cluster import Cluster
from rig.identities import ADMIN, CI, CLUSTER, STATE
from rig.shell import Shell
from rig.sts import Sts


@pytest.mark.parametrize(
    ("host", "region"),
    [
        ("sts.us-west-2.amazonaws.com", "us-west-2"),
        ("sts-fips.us-west-2.amazonaws.com", "us-west-2"),
        ("sts.us-west-2.api.aws", "us-west-2"),
        ("sts.amazonaws.com", "us-east-1"),
    ],
)
def test_admits_a_mapped_user(cluster: Cluster, host: str, region: str) -> None:
    assert cluster.username(tokens.mint(host=host, region=region)) == "admin"


def test_refuses_faulty_tokens(cluster: Cluster) -> None:
    faulty = {
        "unmapped user": tokens.mint(CI),
        "other account": tokens.mint(STATE),
        "wrong secret": tokens.mint(replace(ADMIN, secret="wrong")),
        "wrong cluster": tokens.mint(cluster="other"),
        "scope of another region": tokens.mint(region="eu-west-1"),
        "host that is not STS": tokens.mint(host="sts.us-west-2.example.invalid"),
        "padded": tokens.mint() + "=",
    }
    assert [fault for fault, token in faulty.items() if cluster.username(token)] == []


def test_a_token_lasts_15_minutes(cluster: Cluster) -> None:
    assert cluster.username(tokens.mint(age_seconds=870)) == "admin"
    assert cluster.username(tokens.mint(age_seconds=905)) is None


def test_ageing_kills_earlier_tokens_only(cluster: Cluster, sts: Sts) -> None:
    earlier = tokens.mint(host="sts.eu-west-1.amazonaws.com", region="eu-west-1")
    sts.age_tokens()
    assert cluster.username(earlier) is None
    assert cluster.username(tokens.mint()) == "admin"


def test_kubectl_signs_in_through_the_real_aws_cli(cluster: Cluster, shell: Shell) -> None:
    shell.install_aws_cli()
    args = ["eks", "get-token", "--cluster-name", CLUSTER, "--profile", "deploy"]
    plugin = {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "aws", "args": args}
    cluster.kubeconfig(shell.home / ".kube/config", {"exec": plugin})
    review = json.loads(shell.run("kubectl", "auth", "whoami", "--output=json").stdout)
    assert review["status"]["userInfo"]["username"].startswith("deploy:")


def test_moto_serves_iam(moto_url: str, shell: Shell) -> None:
    shell.install_aws_cli()
    created = shell.run("aws", "iam", "create-user", "--user-name=probe", f"--endpoint-url={moto_url}", env=ADMIN.env)
    assert json.loads(created.stdout)["User"]["UserName"] == "probe"
