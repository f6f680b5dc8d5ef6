"""Serves the STS stand-in alone, for benchmarks: prints the variables that lead to it, then waits for end of input."""

import sys
import tempfile
from pathlib import Path

from rig.certificates import Authority
from rig.host import claim_new_network_namespace
from rig.identities import CI, REGION
from rig.sts_server import StsServer

claim_new_network_namespace()
with tempfile.TemporaryDirectory() as folder:
    server = StsServer(Authority(Path(folder)))
    variables = server.proxy_env | CI.env | {"AWS_REGION": REGION}
    print(*(f"{name}={value}" for name, value in variables.items()), "", sep="\n", flush=True)
    sys.stdin.read()
