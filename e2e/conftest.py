"""Fixtures. Servers start on first use and last for the whole run."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest

from rig.certificates import Authority
from rig.cluster import Cluster
from rig.host import claim_new_network_namespace
from rig.services import moto
from rig.shell import Shell
from rig.sts import Sts
from rig.sts_server import StsServer


@pytest.fixture(scope="session", autouse=True)
def no_network() -> None:
    if not claim_new_network_namespace():
        pytest.exit("these tests must not have a network: run them with `cargo xtask e2e`", returncode=2)


@pytest.fixture(scope="session")
def sts_server(tmp_path_factory: pytest.TempPathFactory) -> StsServer:
    return StsServer(Authority(tmp_path_factory.mktemp("certificates")))


@pytest.fixture(autouse=True)
def sts(sts_server: StsServer) -> Sts:
    """The stand-in's record of calls and its settings, fresh for each test."""
    sts_server.sts.reset()
    return sts_server.sts


@pytest.fixture(scope="session")
def cluster(tmp_path_factory: pytest.TempPathFactory, sts_server: StsServer) -> Iterator[Cluster]:
    with closing(Cluster(tmp_path_factory.mktemp("cluster"), sts_server)) as cluster:
        cluster.start()
        yield cluster


@pytest.fixture(scope="session")
def moto_url(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    """The endpoint of moto, a mock of the other AWS services, with AWS's managed policies loaded."""
    with moto(tmp_path_factory.mktemp("moto")) as url:
        yield url


@pytest.fixture
def shell(tmp_path: Path, sts_server: StsServer) -> Shell:
    return Shell(tmp_path, sts_server)
