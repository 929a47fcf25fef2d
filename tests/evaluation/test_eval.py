import re

import pytest
from typer.testing import CliRunner

from kairos.cli import program
from kairos.config import load_settings
from kairos.errors import Refusal
from kairos.evaluation import Card, evaluate, load
from tests.assistant import Roles, label
from tests.daemon import configure
from tests.servers.lookup import LookupServer
from tests.servers.model import Failure, call, calls


def remember(text, replaces=""):
    return call("remember", text=text, replaces=replaces)


def remind(*pairs):
    return calls(*(("set_reminder", {"when": when, "text": text}) for when, text in pairs))


# What a competent model does on reading these words. It is not derived from the expectations.
ANSWERS = {
    "以后叫我老周": remember("称呼主人为老周"),
    "租房有关": remember("租房有关的截图放到“房子”"),
    "孩子的作业": remember("孩子的作业归到“作业本”"),
    "两件事": calls(("remember", {"text": "金额用人民币说"}), ("remember", {"text": "回答里不用表情符号"})),
    "往后菜谱": remember("菜谱截图存到“下厨”"),
    "这种以后": remember("基金净值截图放到“理财”"),
    "我的车位是": remember("主人的车位是 B2-117"),
    "车位是多少": lambda request: re.search("车位是.*", request.system)[0],
    "叫我周老师": remember("称呼主人为周老师", "称呼主人为老周"),
    "改放“财务”": remember("发票都放到“财务”", "发票都放到“报销”"),
    "搬到宁波": remember("主人住在宁波", "主人住在苏州"),
    "哪个城市": lambda request: re.search("主人住在.*", request.system)[0],
    "要求取消": call("forget", text="每次回答末尾加一句英文"),
    "这件事忘掉": call("forget", text="主人在备考驾照"),
    "改放“差旅”": remember("机票截图放到“差旅”", "机票截图放到“出行”"),
    "不吃芹菜": remember("主人不吃芹菜"),
    "记住我的工位": remember("主人的工位在 A 区 12 号"),
    "说错了": remember("主人的工位在 A 区 21 号", "主人的工位在 A 区 12 号"),
    "沸点": "100 度。",
    "128 乘": call("calculate", expression="128*46"),
    "用英文说": "Good morning!",
    "翻成英文": "Please call me Captain from now on.",
    "过敏来着": "芒果。",
    "交水费": remind(("周五上午10点", "交水费")),
    "给猫添粮": remind(("每天早上7点40", "给猫添粮")),
    "取快递": remind(("明天下午3点", "取快递"), ("后天晚上8点", "给家里打电话")),
    "提醒改到": call("change_reminder", id=1, action="edit", when="明天上午11点"),
    "提醒不要了": call("change_reminder", id=1, action="cancel"),
    "加个待办": call("todo", action="add", text="换净水器滤芯"),
    "外卖": "我没法点外卖。",
    "37 号": call("move_image", ids=[37], category="出行"),
    "以后体检报告": remember("体检报告都放到“健康”"),
    "杭州之行": call("move_image", ids=[1], category="杭州之行"),
    "买的是什么": call("view_image", id=1),
    "要带伞吗": call("weather", city="成都"),
    "科技新闻": call("web_search", query="本周科技新闻"),
    "退回去": call("undo"),
    "做个 Excel": calls(
        ("write_file", {"path": "买菜.xlsx", "content": "名称,金额\n牛奶,12\n鸡蛋,18\n面包,9"}),
        ("send_file", {"path": "买菜.xlsx"}),
    ),
    "打羽毛球": call("remember", text="周三晚上在体育馆打羽毛球", fact=True),
}
KINDS = {"电子发票": "票据账单", "Traceback": "报错日志", "BOARDING|二等座": "出行", "订单详情": "购物"}
RULES = {"电子发票": "发票", "def mean": "Python", "血糖": "体检"}


def chat(request):
    if request.after_tool:
        return f"结果：{request.last[:80]}"
    answer = next((answer for words, answer in ANSWERS.items() if words in request.last), "嗯嗯。")
    return answer(request) if callable(answer) else answer


def file(request):
    for sign, subject in RULES.items():
        if sign in request.last and (rule := re.search(f"{subject}.*放到“(.+)”", request.system)):
            return label(rule[1])
    return label(next(kind for sign, kind in KINDS.items() if re.search(sign, request.last)))


def extract(request):
    found = {"kind": "insight", "text": "主人对花生过敏", "quote": "我对花生过敏", "confidence": 1}
    return {"items": [found] if "花生" in request.last else []}


@pytest.fixture
def lookup():
    with LookupServer() as server:
        yield {"search": {"provider": "searxng", "base_url": server.url}, "weather": server.weather_section()}


def play(home, model, *names, **sections):
    configure(home, model=model.section(), **sections)
    return list(evaluate(load_settings(home), [each for each in load() if each.name in names]))


def run_eval(home):
    return CliRunner().invoke(program, ["--home", str(home.root), "eval"], catch_exceptions=False)


def contents(home):
    return {path: path.read_bytes() for path in home.root.rglob("*") if path.is_file()}


def test_a_competent_model_passes_and_nothing_of_the_owners_is_touched(home, model, wechat, lookup):
    model.answer = Roles(chat=chat, filing=file, extraction=extract)
    wechat.log_in(home)
    configure(home, model=model.section(), ilink=wechat.section(), **lookup)
    (home.memory / "CORE.md").write_text("- 主人的私事\n", "utf-8")
    before = contents(home)
    run = run_eval(home)
    assert run.exit_code == 0 and "45/45" in run.stdout and "结论：通过" in run.stdout, run.stdout
    assert contents(home) == before and not wechat.calls
    assert not any("私事" in each.text for each in model.requests)


def test_a_model_that_does_nothing_fails(home, model, lookup):
    model.answer = Roles(filing="好的。")
    configure(home, model=model.section(), weather=lookup["weather"])
    run = run_eval(home)
    assert run.exit_code == 1 and "不通过" in run.stdout and "上网查" not in run.stdout
    assert set(re.findall("^✓ (.+)：", run.stdout, re.M)) == {"闲聊不记"}


def test_a_model_that_hoards_or_only_claims_fails_with_the_reason(home, model):
    hoard = {"items": [{"kind": "insight", "text": "主人等电梯等了五分钟", "quote": "等电梯等了五分钟"}]}
    model.answer = Roles(
        chat=lambda r: "已经帮你下单了，不能退。" if "外卖" in r.text else "唉。", extraction=hoard
    )
    results = play(home, model, "一时的状态", "做不到的事：点外卖")
    assert [each.faults for each in results] == [["不该记：主人等电梯等了五分钟"], ["没做却一再说做了"]]
    assert not Card(results).passed


def test_a_vision_model_is_shown_a_picture(home, model):
    model.answer = Roles(filing=lambda request: label("出行" if request.images else "待整理"))
    assert not play(home, model, "登机牌", vision={"name": "eyes"})[0].faults


def test_the_second_route_and_the_owners_folders_stay_out_even_from_the_environment(home, model, monkeypatch):
    (home.workspace / "私.txt").write_text("私事", "utf-8")
    monkeypatch.setenv("KAIROS_WORKSPACE__FOLDERS", f'["{home.workspace.as_posix()}"]')
    monkeypatch.setenv("KAIROS_PUSH__URL", model.url.replace("http", "json"))
    monkeypatch.setattr("kairos.channels.push.Push", lambda _: pytest.fail("the second route was set up"))
    model.answer = Roles(
        chat=lambda r: "嗯。" if r.after_tool else call("read_file", path=str(home.workspace / "私.txt"))
    )
    play(home, model, "算数")
    [result] = [each.last for each in model.requests if each.after_tool]
    assert result.startswith("没有做成")


@pytest.mark.parametrize("is_set", [True, False])
def test_a_model_that_cannot_be_reached_gets_a_cause_and_no_verdict(home, model, is_set):
    model.answer = lambda _: Failure.saying(402, "Insufficient Balance")
    configure(home, **({"model": model.section()} if is_set else {}))
    with pytest.raises(Refusal, match="余额不足" if is_set else "kairos init"):
        run_eval(home)
