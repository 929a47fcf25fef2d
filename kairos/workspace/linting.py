"""ruff's findings for what the agent writes: mistakes only, whatever settings lie beside the file."""

import json
import os
import subprocess
from pathlib import Path

_TIMEOUT = 20


def lint(target: Path, start: Path) -> list[str]:
    """One line a finding, for a file or a whole folder, with paths relative to `start`."""
    from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped]

    options = ["--isolated", "--no-cache", "--no-respect-gitignore", "--select=E9,F", "--output-format=json"]
    try:
        command = [find_ruff_bin(), "check", *options, "--", str(target)]
        findings = json.loads(subprocess.run(command, capture_output=True, timeout=_TIMEOUT).stdout)
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        return [f"ruff 没能运行（{type(error).__name__}），没有检查。"]
    return [
        f"{os.path.relpath(each['filename'], start)}:{each['location']['row']} "
        f"{each['code']} {each['message']}"
        for each in findings
    ]
