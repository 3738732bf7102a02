"""A real MQTT broker on loopback."""

import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

PROGRAM = shutil.which("mosquitto", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")


class Mosquitto:
    """Keeps its sessions in `folder` over a restart."""

    def __init__(self, folder: Path) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.folder, self.port = folder, free.getsockname()[1]
        self.url = f"mqtt://127.0.0.1:{self.port}"

    def start(self, *settings: str) -> None:
        lines = ["user root", "log_dest none", f"listener {self.port} 127.0.0.1", "persistence true"]
        lines += settings or ["allow_anonymous true"]
        (self.folder / "mosquitto.conf").write_text("\n".join([*lines, ""]))
        self.process = subprocess.Popen([PROGRAM or "mosquitto", "-c", "mosquitto.conf"], cwd=self.folder)
        while self.process.poll() is None:
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", self.port)):
                    return
            time.sleep(0.02)
        raise RuntimeError("mosquitto did not start")

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()
