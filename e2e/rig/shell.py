"""A user's shell for one test: its own home, PATH and working folder, and no ambient credentials."""

import subprocess
from collections.abc import Mapping
from pathlib import Path

from rig.host import eksplain_binary, tool
from rig.identities import CI, DEPLOY, REGION, USERS
from rig.sts_server import StsServer


class Shell:
    """`eksplain` and `kubectl` are on PATH. Each user has a profile, and the profile `deploy` assumes that role."""

    def __init__(self, folder: Path, sts_server: StsServer) -> None:
        self.home, self.cwd, self.bin = folder / "home", folder / "work", folder / "bin"
        for each in (self.home / ".aws", self.cwd, self.bin):
            each.mkdir(parents=True)
        self.env = sts_server.proxy_env | {
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "AWS_CA_BUNDLE": str(sts_server.authority.certificate),
            "AWS_REGION": REGION,
            "AWS_PAGER": "",
        }
        self.install(eksplain_binary(), "eksplain")
        self.install(tool("kubernetes", "kubectl"))
        (self.home / ".aws/credentials").write_text(
            "".join(f"[{u.profile}]\naws_access_key_id = {u.key}\naws_secret_access_key = {u.secret}\n" for u in USERS)
        )
        (self.home / ".aws/config").write_text(
            f"[profile {DEPLOY.name}]\nrole_arn = {DEPLOY.arn}\nsource_profile = {CI.profile}\n"
        )

    def install(self, program: Path, name: str | None = None) -> None:
        (self.bin / (name or program.name)).symlink_to(program)

    def install_aws_cli(self) -> None:
        self.install(tool("aws-cli", "aws"))

    def run(
        self,
        *command: str | Path,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        stdin: str = "",
        status: int | None = 0,
    ) -> subprocess.CompletedProcess[str]:
        """Run a command with `env` laid over the shell's. It must exit with `status`, unless that is None."""
        done = subprocess.run(
            command, env=self.env | dict(env or {}), cwd=cwd or self.cwd, input=stdin, capture_output=True, text=True
        )
        assert status in (None, done.returncode), f"{command} exited {done.returncode}:\n{done.stdout}\n{done.stderr}"
        return done
