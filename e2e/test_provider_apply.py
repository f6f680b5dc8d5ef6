"""Applies through the real kubernetes and helm providers, with no `aws` on PATH and another account's keys set."""

import json
import secrets
import shutil
import zipfile
from pathlib import Path

import pytest

from rig.cluster import Cluster
from rig.identities import CI, CLUSTER, DEPLOY, STATE
from rig.shell import Shell
from rig.sts import Sts
from rig.terraform import Module, provider_block

BOTH_ENGINES = pytest.mark.parametrize("engine", ["terraform", "opentofu"])
ROLE = f'assume_role {{ role_arn = "{DEPLOY.arn}" }}'
PROFILE_AND_ROLE = f'profile = "{CI.profile}"\n{ROLE}'


class Workloads(Module):
    def __init__(self, shell: Shell, cluster: Cluster, engine: str, *parts: str) -> None:
        super().__init__(shell, engine)
        assert shutil.which("aws", path=shell.env["PATH"]) is None
        self._cluster, self._prefix = cluster, f"t{secrets.token_hex(4)}"
        shutil.copytree(Path(__file__).parent / "terraform/cluster", self.folder, dirs_exist_ok=True)
        address = {"name": CLUSTER, "host": cluster.server, "ca": cluster.ca.read_text()}
        self.env |= STATE.env | {"TF_VAR_cluster": json.dumps(address), "TF_VAR_prefix": self._prefix}
        self.write(*parts)
        self.init()

    def count_in_cluster(self) -> int:
        """4 when both providers have written both before and after the pause."""
        items = json.loads(self._cluster.request("/api/v1/namespaces/default/configmaps"))["items"]
        return sum(item["metadata"]["name"].startswith(self._prefix) for item in items)


def signers(sts: Sts) -> set[str]:
    """Whose tokens the cluster had checked, without their session names."""
    calls = sts.calls_to("GetCallerIdentity")
    assert [call for call in calls if call.error] == []
    return {str(call.caller).split("/")[1] for call in calls}


@BOTH_ENGINES
def test_first_apply_and_destroy_as_the_providers_role(shell: Shell, cluster: Cluster, sts: Sts, engine: str) -> None:
    module = Workloads(shell, cluster, engine, provider_block(PROFILE_AND_ROLE))
    module.apply()
    assert module.count_in_cluster() == 4
    module.run("destroy", "-auto-approve")
    assert module.count_in_cluster() == 0
    assert signers(sts) == {DEPLOY.name}


@BOTH_ENGINES
def test_saved_plan_applies_later_elsewhere_and_holds_no_secret(
    shell: Shell, cluster: Cluster, sts: Sts, engine: str
) -> None:
    keys = f'access_key = "{CI.key}"\nsecret_key = var.secret\n{ROLE}'
    module = Workloads(shell, cluster, engine, 'variable "secret" { ephemeral = true }', provider_block(keys))
    module.env["TF_VAR_secret"] = CI.secret
    module.run("plan", "-out=plan")
    sts.age_tokens()
    module.move()
    printed = module.run("apply", "plan").stdout
    assert module.count_in_cluster() == 4

    with zipfile.ZipFile(module.folder / "plan") as plan:
        stored = b"".join(plan.read(name) for name in plan.namelist())
    stored += (module.folder / "terraform.tfstate").read_bytes() + printed.encode()
    assert CI.key.encode() in stored, "the search can find what the configuration states outright"
    for secret in ["k8s-aws-v1.", *(caller.secret for caller in sts.callers.values())]:
        assert secret.encode() not in stored


@BOTH_ENGINES
def test_apply_outlives_a_token_and_its_role_session(shell: Shell, cluster: Cluster, sts: Sts, engine: str) -> None:
    module = Workloads(shell, cluster, engine, provider_block(PROFILE_AND_ROLE))
    # The pause also outlasts the 10 seconds for which the API server remembers a good token.
    sts.session_seconds, module.env["TF_VAR_pause"] = 10, "11s"
    module.apply()
    assert module.count_in_cluster() == 4
    assert signers(sts) == {DEPLOY.name}


def test_role_made_in_the_same_run(shell: Shell, cluster: Cluster, sts: Sts) -> None:
    role = f'resource "terraform_data" "role" {{ input = "{DEPLOY.arn}" }}'
    arguments = f'profile = "{CI.profile}"\nassume_role {{ role_arn = terraform_data.role.output }}'
    module = Workloads(shell, cluster, "terraform", role, provider_block(arguments))
    assert "No token can be signed during this plan" in module.apply()
    assert module.count_in_cluster() == 4
    assert signers(sts) == {DEPLOY.name}


@pytest.mark.parametrize("engine", ["terraform-1.9", "opentofu"])
def test_data_source_applies_later_elsewhere(shell: Shell, cluster: Cluster, sts: Sts, engine: str) -> None:
    arguments = f'shared_credentials_files = [abspath("credentials")]\n{PROFILE_AND_ROLE}'
    module = Workloads(shell, cluster, engine, provider_block(arguments, "data"))
    (shell.home / ".aws/credentials").rename(module.folder / "credentials")
    module.run("plan", "-out=plan")
    sts.age_tokens()
    module.move()
    module.run("apply", "plan")
    assert module.count_in_cluster() == 4
    assert signers(sts) == {DEPLOY.name}
    assert CI.secret not in (module.folder / "terraform.tfstate").read_text()


@pytest.mark.slow
@pytest.mark.timeout(1500)
def test_apply_of_16_minutes_on_the_real_clock(shell: Shell, cluster: Cluster, sts: Sts) -> None:
    module = Workloads(shell, cluster, "terraform", provider_block(PROFILE_AND_ROLE))
    module.env["TF_VAR_pause"] = "16m"
    module.apply()
    assert module.count_in_cluster() == 4
    assert signers(sts) == {DEPLOY.name}
    sessions = {call.caller for call in sts.calls_to("GetCallerIdentity")}
    assert len(sessions) == 4, "each provider asks for one token before the pause and one after"
