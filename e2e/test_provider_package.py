"""The provider as it is shipped."""

import hashlib
import json
import shutil
import socketserver
import struct
import threading
from collections.abc import Iterator
from pathlib import Path

import pytest

from rig.cluster import Cluster
from rig.host import provider_binary, xtask_binary
from rig.identities import ADMIN, CI, DEPLOY
from rig.shell import Shell
from rig.sts_server import StsServer
from rig.terraform import Module, provider_block, save_token


def test_packed_mirror_installs_with_no_settings(shell: Shell, cluster: Cluster, tmp_path: Path) -> None:
    out = tmp_path / "dist"
    shell.run(xtask_binary(), "provider-dist", f"--binary=linux_amd64={provider_binary()}", f"--out={out}")

    [checksums] = (out / "registry").glob("*_SHA256SUMS")
    release = {file for file in (out / "registry").iterdir() if file != checksums}
    expected = {f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}" for file in release}
    assert set(checksums.read_text().splitlines()) == expected
    [manifest] = (out / "registry").glob("*_manifest.json")
    assert json.loads(manifest.read_text())["metadata"]["protocol_versions"] == ["6.0"]

    for engine in ("terraform", "opentofu"):
        module = Module(shell, engine, name=engine)
        shutil.copytree(out / "terraform.d", module.folder / "terraform.d")
        module.write(provider_block(f'profile = "{ADMIN.profile}"'), save_token())
        module.run("init")
        module.apply()
        assert cluster.username(module.token()) == "admin"


def test_a_dynamic_linux_binary_is_not_packed(shell: Shell) -> None:
    refusal = shell.run(xtask_binary(), "provider-dist", "--binary=linux_amd64=/bin/sh", "--out=dist", status=1)
    assert "not a static Linux binary" in refusal.stderr


class LoopbackNames(socketserver.BaseRequestHandler):
    """A DNS server for which every name has the address 127.0.0.1, and nothing else."""

    def handle(self) -> None:
        query, connection = self.request
        question = query[12 : query.index(b"\0", 12) + 5]
        asks_for_ipv4 = question[-4:-2] == b"\0\1"
        answer = struct.pack(">HHHIH4B", 0xC00C, 1, 1, 60, 4, 127, 0, 0, 1) if asks_for_ipv4 else b""
        header = query[:2] + struct.pack(">5H", 0x8180, 1, asks_for_ipv4, 0, 0)
        connection.sendto(header + question + answer, self.client_address)


@pytest.fixture
def name_server() -> Iterator[str]:
    with socketserver.UDPServer(("127.0.0.1", 53), LoopbackNames) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield "127.0.0.1"
        server.shutdown()


def test_runs_in_an_empty_root(
    shell: Shell, cluster: Cluster, sts_server: StsServer, name_server: str, tmp_path: Path
) -> None:
    """Both modes work with no libc, /proc, /dev or /tmp, and name lookup needs no library either."""
    root = tmp_path / "root"
    (root / "etc").mkdir(parents=True)
    (root / "etc/resolv.conf").write_text(f"nameserver {name_server}\n")
    shutil.copy(provider_binary(), root / "provider")
    shutil.copy(cluster.ca, root / "ca.crt")
    enter = f"unshare --root={root}"
    launcher = tmp_path / "launcher"
    launcher.write_text(f"#!/bin/sh\nexec {enter} /provider\n")
    launcher.chmod(0o755)

    arguments = f"""
        https_proxy      = "http://proxy.test:{sts_server.server_port}"
        custom_ca_bundle = "/ca.crt"
        assume_role {{ role_arn = "{DEPLOY.arn}" }}
    """
    module = Module(shell)
    module.env |= CI.env | {"HTTPS_PROXY": "", "SSL_CERT_FILE": "/ca.crt"}
    module.write(provider_block(arguments), save_token(enter))
    module.init(launcher)
    module.apply()
    assert str(cluster.username(module.token())).startswith("deploy:")
