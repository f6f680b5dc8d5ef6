"""Real etcd, aws-iam-authenticator and kube-apiserver. No controller or node runs."""

import json
import secrets
import ssl
import urllib.error
import urllib.request
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rig.host import free_ports, tool
from rig.host_shim import HostShim
from rig.identities import ADMIN, CLUSTER, REGION, ROLES
from rig.services import Services
from rig.sts_server import StsServer


class Cluster:
    def __init__(self, folder: Path, sts_server: StsServer) -> None:
        self._folder, self._sts_server = folder, sts_server
        # No AWS_CA_BUNDLE: with it, the packaged authenticator ignores the proxy.
        self._services = Services(folder, sts_server.proxy_env | {"HOME": str(folder), "AWS_REGION": REGION})
        self._etcd_port, self._peer_port, self._authenticator_port, self._api_port = free_ports(4)
        self.server = f"https://127.0.0.1:{self._api_port}"
        self.ca = sts_server.authority.certificate
        # Opens the cluster without AWS, for setting up and checking.
        self.static_token = secrets.token_hex(16)

    def start(self) -> None:
        self._start_etcd()
        self._start_api_server(webhook=self._start_authenticator())
        self._services.wait_until(lambda: self.request("/readyz"))
        self._services.wait_until(lambda: self.request("/api/v1/namespaces/default"))

    def close(self) -> None:
        self._services.close()

    def kubeconfig(self, path: Path, user: Mapping[str, Any]) -> Path:
        """Write a kubeconfig for this cluster. `user` is such as `{"exec": ...}` or `{"token": ...}`."""
        return write_kubeconfig(path, self.server, self.ca, user)

    def request(self, path: str, body: Mapping[str, Any] | None = None, token: str | None = None) -> bytes:
        """GET `path`, or POST `body` to it."""
        headers = {"Authorization": f"Bearer {token or self.static_token}", "Content-Type": "application/json"}
        request = urllib.request.Request(self.server + path, json.dumps(body).encode() if body else None, headers)
        https = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=self.ca))
        with urllib.request.build_opener(urllib.request.ProxyHandler({}), https).open(request, timeout=30) as response:
            return bytes(response.read())

    def username(self, token: str) -> str | None:
        """Whom the API server takes a token for, or None if it refuses. It remembers a success for 10 seconds."""
        review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
        try:
            answer = self.request("/apis/authentication.k8s.io/v1/selfsubjectreviews", review, token)
        except urllib.error.HTTPError as error:
            if error.code == 401:
                return None
            raise
        return str(json.loads(answer)["status"]["userInfo"]["username"])

    def authenticator_log(self) -> str:
        """The only place that says why a token was refused."""
        return self._services.log("aws-iam-authenticator")

    def _start_etcd(self) -> None:
        url = f"http://127.0.0.1:{self._etcd_port}"
        self._services.start(
            tool("kubernetes", "etcd"),
            "--data-dir=etcd",
            f"--listen-client-urls={url}",
            f"--advertise-client-urls={url}",
            f"--listen-peer-urls=http://127.0.0.1:{self._peer_port}",
        )

    def _start_authenticator(self) -> Path:
        groups = ["system:masters"]
        server = {
            "port": self._authenticator_port,
            "stateDir": str(self._folder),
            "generateKubeconfig": str(self._folder / "unused.kubeconfig"),
            "mapUsers": [{"userARN": ADMIN.arn, "username": ADMIN.profile, "groups": groups}],
            "mapRoles": [
                {"roleARN": role.arn, "username": role.name + ":{{SessionName}}", "groups": groups} for role in ROLES
            ],
        }
        (self._folder / "authenticator.json").write_text(json.dumps({"clusterID": CLUSTER, "server": server}))
        self._services.start(tool("kubernetes", "aws-iam-authenticator"), "server", "--config=authenticator.json")
        self._services.wait_for_port(self._authenticator_port)
        shim = HostShim(self._sts_server, self._authenticator_port, self._folder / "cert.pem")
        return write_kubeconfig(self._folder / "webhook.kubeconfig", shim.url, self.ca, {})

    def _start_api_server(self, webhook: Path) -> None:
        certificate, key = self._sts_server.authority.issue("127.0.0.1")
        (self._folder / "tokens.csv").write_text(f"{self.static_token},rig,rig,system:masters\n")
        self._services.start(
            tool("kubernetes", "kube-apiserver"),
            f"--etcd-servers=http://127.0.0.1:{self._etcd_port}",
            "--bind-address=127.0.0.1",
            f"--secure-port={self._api_port}",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.0.0.0/24",
            f"--tls-cert-file={certificate}",
            f"--tls-private-key-file={key}",
            "--service-account-issuer=https://localhost",
            f"--service-account-key-file={certificate}",  # it refuses a PKCS#8 key here
            f"--service-account-signing-key-file={key}",
            "--authorization-mode=RBAC",
            "--token-auth-file=tokens.csv",
            f"--authentication-token-webhook-config-file={webhook}",
            "--authentication-token-webhook-cache-ttl=0s",
        )


def write_kubeconfig(path: Path, server: str, ca: Path, user: Mapping[str, Any]) -> Path:
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "rig",
        "clusters": [{"name": "rig", "cluster": {"server": server, "certificate-authority": str(ca)}}],
        "users": [{"name": "rig", "user": user}],
        "contexts": [{"name": "rig", "context": {"cluster": "rig", "user": "rig"}}],
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(config, indent=2))
    return path
