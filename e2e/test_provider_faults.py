"""A fault is a Terraform diagnostic on the line that is to blame, and never a token of another identity."""

import json
import os
import signal
import socket

import pytest

from rig.identities import ADMIN, CI, CLUSTER_ACCOUNT, DEPLOY, OTHER_ACCOUNT, PARTNER
from rig.shell import Shell
from rig.terraform import Module, provider_block


def role(arn: str) -> str:
    return f'assume_role {{\nrole_arn = "{arn}"\n}}\n'


SECRET = "not-the-right-secret"
BAD_KEYS = f'access_key = "{CI.key}"\nsecret_key = "{SECRET}"\n'
# The arguments, the text on the line that is to blame, and part of the message.
FAULTS = {
    "malformed role": (role("deploy"), 'role_arn = "deploy"', "the ARN of a role"),
    "half a key": (f'access_key = "{CI.key}"', "access_key", "without secret_key"),
    "conflict": (
        f'allowed_account_ids = ["{CLUSTER_ACCOUNT}"]\nforbidden_account_ids = ["{OTHER_ACCOUNT}"]',
        "forbidden_account_ids",
        "not both",
    ),
    "unknown profile": ('profile = "nobody"', "profile", "`nobody` is not in"),
    "refused keys": (BAD_KEYS, "access_key", "SignatureDoesNotMatch"),
    "refused keys below a role": (BAD_KEYS + role(DEPLOY.arn), "access_key", "SignatureDoesNotMatch"),
    "second role denied": (role(DEPLOY.arn) + role(PARTNER.arn), PARTNER.arn, "AccessDenied"),
    "refused web identity": (
        f'assume_role_with_web_identity {{\nrole_arn = "{DEPLOY.arn}"\nweb_identity_token = "{SECRET}"\n}}',
        "assume_role_with_web_identity",
        "InvalidIdentityToken",
    ),
    "wrong account": (f'allowed_account_ids = ["{OTHER_ACCOUNT}"]', "allowed_account_ids", CLUSTER_ACCOUNT),
    "missing CA bundle": ('custom_ca_bundle = "absent.pem"', "custom_ca_bundle", "absent.pem"),
}


def prepared(shell: Shell, *parts: str, engine: str = "terraform") -> Module:
    module = Module(shell, engine)
    module.env |= ADMIN.env
    module.write(*parts)
    module.init()
    return module


@pytest.mark.parametrize(("arguments", "line", "message"), FAULTS.values(), ids=FAULTS.keys())
def test_fault_is_reported_on_its_line(shell: Shell, arguments: str, line: str, message: str) -> None:
    [diagnostic] = prepared(shell, provider_block(arguments)).diagnostics(status=1)
    assert message in diagnostic["detail"]
    assert line in diagnostic["snippet"]["code"]
    assert SECRET not in json.dumps(diagnostic)


def test_data_source_refuses_keys(shell: Shell) -> None:
    keys = f'access_key = "{CI.key}"\nsecret_key = "{CI.secret}"'
    [diagnostic] = prepared(shell, provider_block(keys, "data"), engine="terraform-1.9").diagnostics(status=1)
    assert diagnostic["summary"] == "The data source cannot carry secrets"
    assert "access_key, secret_key" in diagnostic["detail"]


def test_data_source_refuses_a_role_that_is_not_known_yet(shell: Shell) -> None:
    made_later = f'resource "terraform_data" "role" {{ input = "{DEPLOY.arn}" }}'
    provider = provider_block(role("${terraform_data.role.output}"), "data")
    [diagnostic] = prepared(shell, made_later, provider, engine="terraform-1.9").diagnostics(status=1)
    assert "assume_role[0].role_arn is not known" in diagnostic["detail"]


def test_ctrl_c_ends_a_sign_in_that_hangs(shell: Shell) -> None:
    with socket.create_server(("127.0.0.1", 0)) as silent_sts:
        endpoint = f'endpoints {{ sts = "http://127.0.0.1:{silent_sts.getsockname()[1]}" }}'
        with prepared(shell, provider_block(endpoint)).start("plan") as plan, silent_sts.accept()[0]:
            os.killpg(plan.pid, signal.SIGINT)
            assert "Terraform stopped the sign-in" in plan.communicate()[0]
