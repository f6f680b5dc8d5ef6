"""A root module, run by real Terraform or OpenTofu with real providers from a local mirror."""

import json
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rig.host import provider_binary, tool, toolset
from rig.identities import CLUSTER
from rig.shell import Shell

SOURCE = "eksplain.internal/eksplain/eksplain"
ENGINES = {
    "terraform": ("terraform", "terraform"),
    "opentofu": ("terraform", "tofu"),
    "terraform-1.9": ("terraform-old", "terraform"),
}


def provider_block(arguments: str, kind: str = "ephemeral") -> str:
    """The eksplain provider, and its plugin as `local.plugin`."""
    source = f"{kind}.eksplain_exec.eks"
    return f"""
        terraform {{
          required_providers {{
            eksplain = {{ source = "{SOURCE}" }}
          }}
        }}
        provider "eksplain" {{
          {arguments}
        }}
        {kind} "eksplain_exec" "eks" {{}}
        locals {{
          plugin = {source}
        }}
    """


def save_token(launcher: str = "") -> str:
    """Runs the plugin once during apply, with no Kubernetes provider, and leaves its answer for `Module.token`."""
    return f"""
        resource "terraform_data" "token" {{
          provisioner "local-exec" {{
            command     = "{launcher} ${{local.plugin.command}} ${{join(" ", local.plugin.args)}} $REST"
            environment = merge(local.plugin.env, {{ REST = "--cluster-name {CLUSTER}" }})
            interpreter = ["sh", "-c", "eval \\"$0\\" > credential.json 2> plugin.log"]
          }}
        }}
    """


class Module:
    def __init__(self, shell: Shell, engine: str = "terraform", name: str = "module") -> None:
        self.shell, self._engine = shell, tool(*ENGINES[engine])
        self.folder = shell.cwd / name
        self.folder.mkdir()
        self.env = {"CHECKPOINT_DISABLE": "1", "TF_IN_AUTOMATION": "1", "TF_INPUT": "0", "TF_CLI_ARGS": "-no-color"}

    def write(self, *parts: str) -> None:
        (self.folder / "main.tf").write_text("\n".join(parts))

    def init(self, provider: Path | None = None) -> None:
        """Install from a mirror of links, which spares copying the providers."""
        mirror = self.shell.home / "mirror"
        if not mirror.exists():
            own = mirror / SOURCE / "0.1.0/linux_amd64/terraform-provider-eksplain"
            own.parent.mkdir(parents=True)
            own.symlink_to(provider or provider_binary())
            for name in ("terraform", "aws-provider"):
                for build in (toolset(name) / "plugins").glob("*/*/*/*/linux_amd64"):
                    for registry in ("registry.terraform.io", "registry.opentofu.org"):
                        link = mirror.joinpath(registry, *build.parts[-4:])
                        link.parent.mkdir(parents=True, exist_ok=True)
                        if not link.exists():
                            link.symlink_to(build)
        self.run("init", f"-plugin-dir={mirror}")

    def run(
        self, *args: str, env: Mapping[str, str] | None = None, status: int = 0
    ) -> subprocess.CompletedProcess[str]:
        return self.shell.run(self._engine, *args, env=self.env | dict(env or {}), cwd=self.folder, status=status)

    def start(self, *args: str) -> subprocess.Popen[str]:
        """Run in the background, in a process group of its own, as a terminal's job is."""
        return subprocess.Popen(
            [self._engine, *args],
            env={**self.shell.env, **self.env},
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            process_group=0,
        )

    def apply(self) -> str:
        return self.run("apply", "-auto-approve").stdout

    def move(self) -> None:
        """Leave nothing at the old path, as when another worker applies the plan."""
        self.folder = self.folder.rename(self.folder.with_name("elsewhere"))

    def diagnostics(self, *, status: int) -> list[dict[str, Any]]:
        messages = [json.loads(line) for line in self.run("plan", "-json", status=status).stdout.splitlines()]
        return [message["diagnostic"] for message in messages if message["type"] == "diagnostic"]

    def token(self) -> str:
        return str(json.loads((self.folder / "credential.json").read_text())["status"]["token"])
