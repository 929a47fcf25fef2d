import pytest

from scripts.environment import mirror_settings, why_unsupported


def test_uv_is_given_the_mirror_that_pip_would_use():
    listed = [
        ":env:.index-url='http://mirror.example/simple?a=b'",
        "global.index-url='https://other.example/simple'",
        "install.trusted-host='\\nmirror.example\\nother.example'",
        "global.timeout='60'",
    ]
    settings = mirror_settings("\r\n".join(listed))
    assert settings["UV_DEFAULT_INDEX"] == "http://mirror.example/simple?a=b"
    assert settings["UV_INSECURE_HOST"] == "mirror.example other.example"
    assert "UV_DEFAULT_INDEX" not in mirror_settings("")


@pytest.mark.parametrize(
    ("python", "system", "chip", "release", "cause"),
    [
        ((3, 9), "macos", "aarch64", (15, 1), "3.11"),
        ((3, 15), "linux", "x86_64", (2, 39), "python3.14 scripts/start"),
        ((3, 14), "macos", "x86_64", (15, 1), "python3.13 scripts/start"),
        ((3, 12), "macos", "aarch64", (12, 7), "macOS 13"),
        ((3, 12), "windows", "other", (), "x64"),
        ((3, 12), "linux", "x86_64", (), "Alpine"),
        ((3, 12), "linux", "armv7l", (2, 36), "64 位"),
    ],
)
def test_a_system_without_wheels_is_told_the_real_cause(python, system, chip, release, cause):
    told = why_unsupported(python, system, chip, release)
    assert cause in told and "网络" not in told
