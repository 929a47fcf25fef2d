"""Hands `kairos run` to the system's service manager, so that it runs again after a reboot."""

import getpass
import os
import plistlib
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

from kairos.config import PROXY_VARIABLES, Home
from kairos.errors import Refusal
from kairos.files import write_atomically

Command = Sequence[str]

_CARRIED = ("PATH", "TZ", "SSL_CERT_FILE", "SSL_CERT_DIR", "HF_ENDPOINT", *PROXY_VARIABLES)
"""A service gets none of the shell's variables but these."""

_UNIT = """[Unit]
Description=Kairos

[Service]
ExecStart={command}
Environment={variables}
Restart=always
RestartSec=10

[Install]
WantedBy=default.target
"""
# Windows does not restart a task that has ended, so it is started every five minutes unless it is running.
_TASK = """<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers>
    <LogonTrigger><UserId>{user}</UserId></LogonTrigger>
    <TimeTrigger>
      <Repetition><Interval>PT5M</Interval></Repetition>
      <StartBoundary>2026-01-01T00:00:00</StartBoundary>
    </TimeTrigger>
  </Triggers>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
  </Settings>
  <Actions><Exec><Command>{program}</Command><Arguments>{arguments}</Arguments></Exec></Actions>
</Task>
"""


@dataclass(frozen=True)
class Service:
    path: Path
    content: bytes
    start: Sequence[Command]
    stop: Sequence[Command]
    advice: str
    """What the owner should know once it is installed."""

    def write(self) -> None:
        if self.path.exists():
            self.path.chmod(0o600)  # A proxy's address may hold a password.
        write_atomically(self.path, self.content)

    def install(self) -> None:
        """An earlier installation is replaced. A failed one leaves no file behind."""
        if self.path.exists():
            self.uninstall()
        self.write()
        try:
            _run(self.start)
        except Refusal:
            self.path.unlink()
            raise

    def uninstall(self) -> None:
        _run(self.stop)
        self.path.unlink()


def for_this_system(home: Home, platform: str = sys.platform) -> Service:
    if not str(home.root).isprintable():
        raise Refusal("主目录的路径里有换行或控制字符，装不了服务。请换一个位置。")
    command = [sys.executable, "-P", "-m", "kairos", "--home", str(home.root), "run"]
    if platform == "win32":
        return _scheduled_task(home, command)
    # What came from `.env` is read from there at each start, so that the owner can change it there.
    variables = {
        name: value
        for name, value in os.environ.items() - home.proxy_variables().items()
        if name.upper() in _CARRIED and value.isprintable()
    }
    return (
        _launchd_agent(home, command, variables)
        if platform == "darwin"
        else _systemd_unit(command, variables)
    )


def _systemd_unit(command: Command, variables: Mapping[str, str]) -> Service:
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd" / "user"
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%"})
    quoted = " ".join(f'"{word.translate(escapes)}"' for word in command).replace("$", "$$")
    assigned = " ".join(f'"{name}={value.translate(escapes)}"' for name, value in sorted(variables.items()))
    systemctl = ["systemctl", "--user"]
    return Service(
        folder / "kairos.service",
        _UNIT.format(command=quoted, variables=assigned).encode(),
        start=[[*systemctl, "daemon-reload"], [*systemctl, "enable", "--now", "kairos"]],
        stop=[[*systemctl, "disable", "--now", "kairos"]],
        advice="日志：journalctl --user -u kairos\n要在没人登录时也运行：loginctl enable-linger",
    )


def _launchd_agent(home: Home, command: Command, variables: Mapping[str, str]) -> Service:
    path, log = Path.home() / "Library" / "LaunchAgents" / "local.kairos.plist", home.logs / "service.log"
    agent = {"Label": path.stem, "ProgramArguments": command, "KeepAlive": True, "Umask": 0o077}
    return Service(
        path,
        plistlib.dumps(
            agent
            | {"StandardOutPath": str(log), "StandardErrorPath": str(log), "EnvironmentVariables": variables}
        ),
        start=[["launchctl", "load", "-w", str(path)]],
        stop=[["launchctl", "unload", str(path)]],
        advice=f"日志在 {log}",
    )


def _scheduled_task(home: Home, command: Command) -> Service:
    path = home.spool / "kairos-task.xml"
    fields = {
        "user": getpass.getuser(),
        "program": command[0].replace("python.exe", "pythonw.exe"),  # which opens no window
        "arguments": subprocess.list2cmdline(command[1:]),
    }
    task = ["/TN", "Kairos"]
    return Service(
        path,
        _TASK.format_map({name: escape(value) for name, value in fields.items()}).encode("utf-16"),
        start=[["schtasks", "/Create", *task, "/XML", str(path), "/F"], ["schtasks", "/Run", *task]],
        stop=[["schtasks", "/End", *task], ["schtasks", "/Delete", *task, "/F"]],
        advice=f"日志在 {home.logs}",
    )


def _run(commands: Sequence[Command]) -> None:
    for command in commands:
        try:
            ended = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=60)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Refusal(f"运行不了 {command[0]}（{error}）。别的办法见 docs/guide/running.md。") from error
        if ended.returncode:
            raise Refusal(f"{' '.join(command)} 没有成功：{(ended.stderr or ended.stdout).strip()[:300]}")
