"""Checks that the pins have wheels on every system that `scripts/start` accepts. It needs the index."""

import os
import sys

from scripts.environment import uv_pip, why_unsupported

# Each is a system, a chip and a release, with uv's name for them.
SYSTEMS = [
    ("linux", "x86_64", (2, 28), "x86_64-manylinux_2_28"),
    ("linux", "aarch64", (2, 28), "aarch64-manylinux_2_28"),
    ("linux", "x86_64", (2, 17), "x86_64-manylinux_2_17"),
    ("linux", "x86_64", (), "x86_64-unknown-linux-musl"),
    ("windows", "x86_64", (), "x86_64-pc-windows-msvc"),
    ("windows", "aarch64", (), "aarch64-pc-windows-msvc"),
    *(
        ("macos", chip, (release, 0), f"{chip}-apple-darwin")
        for chip in ("aarch64", "x86_64")
        for release in (12, 13, 14, 15)
    ),
]
PYTHONS = [(3, minor) for minor in range(11, 16)]
PURE_PYTHON = "lunar-python,betterproto,stringcase"
"""They have no wheels, and need no compiler."""


def why_unresolved(python: tuple[int, int], target: str, release: tuple[int, ...], *options: str) -> str:
    os.environ["MACOSX_DEPLOYMENT_TARGET"] = ".".join(map(str, release))
    wanted = ["pyproject.toml", "--extra", "wechaty", "--extra", "mcp", "-c", "constraints.txt"]
    there = ["--python-platform", target, "--python-version", f"3.{python[1]}"]
    wheels = ["--only-binary", ":all:", "--no-binary", PURE_PYTHON]
    resolved = uv_pip("compile", "--quiet", *wanted, *there, *wheels, *options, capture_output=True)
    return resolved.stderr if resolved.returncode else ""


def main() -> None:
    has_failed = False
    for system, chip, release, target in SYSTEMS:
        for python in (each for each in PYTHONS if not why_unsupported(each, system, chip, release)):
            there = (python, target, release)
            # From uv's cache first, since asking the index about every package again takes many seconds.
            failure = why_unresolved(*there, "--offline") and why_unresolved(*there)
            print(f"{target} {release}, Python 3.{python[1]}: {failure or 'ok'}", flush=True)
            has_failed = has_failed or bool(failure)
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
