from typer.testing import CliRunner

from kairos.cli import program


def test_the_terminal_lists_traces_forgets_and_undoes(home):
    def kairos(*arguments):
        return (
            CliRunner()
            .invoke(program, ["--home", home.root, "memory", *arguments], catch_exceptions=False)
            .stdout
        )

    assert kairos("remember", "周报", "发给李经理") == "✓ 已记住：周报 发给李经理\n"
    assert "取代：周报 发给李经理" in kairos("remember", "不写周报了", "--replaces", "李经理")
    assert "- 不写周报了" in kairos()
    assert "你用命令记下" in kairos("why", "周报")
    assert kairos("forget", "周报") == "✓ 已忘掉：不写周报了\n"
    assert "周报" not in kairos()
    kairos("undo")
    assert "- 不写周报了" in kairos()
