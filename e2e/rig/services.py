"""Server processes that live as long as a fixture."""

import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from rig.host import free_ports, tool

START_SECONDS = 120


class Services:
    """Each server runs in `folder` and logs to `NAME.log` there."""

    def __init__(self, folder: Path, env: Mapping[str, str]) -> None:
        self._folder, self._env = folder, env
        self._running: dict[str, subprocess.Popen[bytes]] = {}

    def start(self, program: Path, *args: str) -> None:
        with (self._folder / f"{program.name}.log").open("w") as log:
            self._running[program.name] = subprocess.Popen(
                [program, *args], env=self._env, cwd=self._folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def log(self, name: str) -> str:
        return (self._folder / f"{name}.log").read_text()

    def wait_until(self, probe: Callable[[], object]) -> None:
        """Repeat `probe` until it raises no OSError."""
        deadline = time.monotonic() + START_SECONDS
        while time.monotonic() < deadline and all(server.poll() is None for server in self._running.values()):
            try:
                probe()
                return
            except OSError:
                time.sleep(0.1)
        logs = "\n".join(f"--- {name}\n{self.log(name)[-1500:]}" for name in self._running)
        raise RuntimeError(f"a server did not start:\n{logs}")

    def wait_for_port(self, port: int) -> None:
        self.wait_until(lambda: socket.create_connection(("127.0.0.1", port)).close())

    def close(self) -> None:
        for server in reversed(self._running.values()):
            server.kill()  # their data is disposable
            server.wait()


@contextmanager
def moto(folder: Path) -> Iterator[str]:
    [port] = free_ports(1)
    env = {"HOME": str(folder), "MOTO_IAM_LOAD_MANAGED_POLICIES": "true", "AWS_EC2_METADATA_DISABLED": "true"}
    with closing(Services(folder, env)) as services:
        services.start(tool("python", "moto_server"), "--host=127.0.0.1", f"--port={port}")
        services.wait_for_port(port)
        yield f"http://127.0.0.1:{port}"
