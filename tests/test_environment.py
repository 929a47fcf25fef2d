from scripts.environment import mirror_settings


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
