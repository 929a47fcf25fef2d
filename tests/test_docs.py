import re
import shutil
from contextlib import closing
from pathlib import Path

import pytest

import kairos
from kairos.db.schema import open_database
from kairos.files import write_atomically
from scripts import reference
from tests.daemon import Daemon
from tests.servers.model import call
from tests.waiting import until

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"


def test_the_reference_pages_are_what_the_code_generates():
    for name, text in reference.pages().items():
        assert (reference.FOLDER / name).read_text("utf-8") == text, "run python -m scripts.reference"


def test_every_link_leads_somewhere_and_both_readmes_list_every_page():
    readmes = list(ROOT.glob("README*.md"))
    for page in (*readmes, *DOCS.rglob("*.md")):
        targets = re.findall(r"(?:\]\(|src=\")(?!https?:)([^)#\"]+)", page.read_text("utf-8"))
        linked = {(page.parent / target).resolve() for target in targets}
        assert not [each for each in linked if not each.exists()], page
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text("utf-8")):
            headings = re.findall("^#+ (.+)", (page.parent / (target or page.name)).read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], (
                page
            )
        assert page not in readmes or not set(DOCS.rglob("*.md")) - linked


def extend(folder, manual):
    """Apply every example of the manual to a copy of the package."""
    shutil.copytree(Path(kairos.__file__).parent, folder / "kairos")
    manual, file = manual.read_text("utf-8"), None
    for name, language, code in re.findall(r"^`(kairos/\S+?)`|^```(\w+)\n(.*?)^```", manual, re.M | re.S):
        if name:
            file = folder / name
        elif language == "python":
            file.write_text(code, "utf-8")
        else:
            old, new = ("\n".join(row[1:] for row in code.splitlines() if row[0] == sign) for sign in "-+")
            assert old in file.read_text("utf-8")
            file.write_text(file.read_text("utf-8").replace(old, new, 1), "utf-8")


@pytest.mark.usefixtures("cold_start")
def test_the_examples_of_a_tool_a_job_and_a_channel_run(assistant, home, tmp_path, monkeypatch):
    extend(tmp_path / "extended", DOCS / "extending.md")
    monkeypatch.chdir(tmp_path / "extended")
    (home.memory / "CORE.md").write_text("- 叫我小林\n", "utf-8")
    (home.root / "in").mkdir()
    (home.root / "in" / "1.txt").write_text("报销里有几张", "utf-8")
    assistant.script(call("count_images", category="报销"), lambda request: f"有 {request.last} 张。")
    assistant.roles["other"] = lambda request: "小林加油！" if "叫我小林" in request.system else "加油！"
    assistant.configure(channel="folder")
    with Daemon(home):
        until(
            lambda: (
                {each.read_text("utf-8") for each in home.root.glob("out/*.txt")}
                >= {"有 0 张。", "小林加油！"}
            )
        )
        assistant.script(call("set_weight", kilos=61), "记好了。")
        answers = {
            "/体重 ６２.5": "✓ 已记下体重 62.5 公斤",
            "今天 61 公斤": "记好了。\n✓ 已记下体重 61.0 公斤",
            "/undo": "✓ 已撤销：记体重",
        }
        for number, (words, answer) in enumerate(answers.items(), 2):
            write_atomically(home.root / "in" / f"{number}.txt", words.encode())
            until(lambda answer=answer: answer in [e.read_text("utf-8") for e in home.root.glob("out/*.txt")])
    with closing(open_database(home.database)) as db:
        assert db.get("weight") == 62.5
