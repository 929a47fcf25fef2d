"""The actions that are about Kairos itself."""

import time
from datetime import datetime, timedelta

from kairos.agent import Conversation
from kairos.agent.model_errors import SETTINGS_PENDING
from kairos.config import Settings
from kairos.gateway.alarms import waiting_notices
from kairos.gateway.status import RECENT, Status, StatusReader
from kairos.llm.usage import ROLES, Total, Usage
from kairos.lookup.web_search import WebSearch
from kairos.owner import Owner, Question
from kairos.owner.outbox import OutboundMessage, State
from kairos.tools.registry import Slash, tool
from kairos.tools.slash import Commands, help_of, usage_of

_EXAMPLES = (
    "【存档】发图片、文件或链接给我；记一下：门禁 8842#",
    "【查找 /find】找一下上个月的发票；把9号发我",
    "【整理 /move】这张放到报销；以后发票放到报销；撤销",
    "【票据 /bills】上个月报销一共多少；打包发我",
    "【提醒 /remind】明天8点提醒我开会；取消开会的提醒",
    "【待办 /todo】加个待办 买猫粮；我今天有什么安排",
    "【记忆 /memory】记住我不吃香菜；忘掉我不吃香菜",
)
_LINKS = {"online": "已连接", "offline": "没连上", "login": "需要登录"}


@tool(model=False, slash=Slash("help 帮助 ?", "[命令]"))
def show_help(commands: Commands, conversation: Conversation, every: str = "") -> str:
    """看能说些什么；加“命令”列出全部命令"""
    if every:
        return "\n".join(f"{usage_of(form)}：{help_of(action)}" for action, form in commands.all)
    if not conversation.has_model and conversation.settings_pending():
        opening, more = "直接这样说就行：", SETTINGS_PENDING
    elif not conversation.has_model:
        opening, more = (
            "直接这样说就行：",
            "聊天、看图和多步任务需要模型：在网页的“设置”里加，或运行 kairos init。",
        )
    elif conversation.is_in_outage():
        opening, more = "模型暂时连不上，这些照常能办：", "别的话我先留着，恢复后回答。"
    else:
        opening, more = "想说什么直接说，比如：", "【任务 /plan】先列计划再做；/stop 叫停；/new 重新开始"
    return "\n".join([opening, *_EXAMPLES, more, "全部命令：/help 命令"])


@tool(model=False, slash="status 状态")
def status(counters: StatusReader, search: WebSearch, settings: Settings) -> str:
    """队列、没发出的消息和最近的错误"""
    now = counters.read()
    lines = [f"微信：{_LINKS[now.link.state]}"] if now.link else []
    if now.problems:
        lines.append(f"⚠ {'；'.join(now.problems)}。")
    lines += [f"⚠ {each}" for each in now.archive_troubles]
    lines += [
        f"存档：待下载 {now.fetching}，待归档 {now.filing}，待识字 {now.reading}",
        f"消息：待发 {len(now.waiting)}，暂存 {len(now.held)}，未确认送达 {len(now.unconfirmed)}",
        *(f"- 暂存：{_named(each, now, settings)}" for each in now.held[-3:]),
        *(f"- 未确认：{_named(each, now, settings)}" for each in now.unconfirmed[-3:]),
    ]
    if now.sight.is_on and not now.sight.problem:
        lines.append(f"识图：{now.sight.text}")
    lines += _search_counts(search, settings)
    if now.unconfirmed or now.set_aside:
        lines.append("没收到就发 /resend。")
    lines += [_question_line(each, now) for each in now.questions[-3:]]
    if not now.last_error:
        return "\n".join(lines if now.problems or now.archive_troubles else [*lines, "最近没有出错。"])
    at = datetime.fromtimestamp(now.last_error[0], settings.zone)
    return "\n".join([*lines, f"最近的错误（{at.month}月{at.day}日 {at:%H:%M}）：{now.last_error[1]}"])


@tool(changes="send", model=False, replay="atomic", slash="resend 重发")
def resend(owner: Owner) -> str:
    """重发没有确认送达或被搁置的消息"""
    owner.outbox.mark(waiting_notices(owner.outbox), State.DROPPED)
    return "" if owner.outbox.send_again(time.time() - RECENT) else "最近一周没有未确认的消息。"


@tool(model=False, slash="usage 用量")
def usage(recorded: Usage, settings: Settings) -> str:
    """模型的调用次数、token 和耗时"""
    today = _start_of_today(settings)
    lines = []
    for title, since in (("今天", today), ("近 30 天", today - timedelta(days=29))):
        totals = recorded.totals(since.timestamp())
        lines += [f"{title}：" + ("" if totals else "没有调用模型"), *map(_usage_line, totals)]
    return "\n".join(lines)


def _named(message: OutboundMessage, now: Status, settings: Settings) -> str:
    if now.may_quote(message):
        return message.text[:30]
    at = datetime.fromtimestamp(message.created_at, settings.zone)
    what = "文件" if message.file else f"消息（{len(message.text)} 字）"
    return f"{at.month}月{at.day}日 {at:%H:%M} 的{what}"


def _question_line(question: Question, now: Status) -> str:
    if any(each.question == question.id and not now.may_quote(each) for each in now.undelivered):
        return f"第 {question.id} 个问题还没送到，可以在网页的“状态”里看。"
    return f"等你答复（/yes {question.id}）：{question.text[:30]}"


def _search_counts(search: WebSearch, settings: Settings) -> list[str]:
    if not search.is_offered:
        return []
    today = _start_of_today(settings)
    counts = [search.count(since.timestamp()) for since in (today, today.replace(day=1))]
    return [f"联网搜索：今天 {counts[0]} 次，本月 {counts[1]} 次"]


def _start_of_today(settings: Settings) -> datetime:
    return datetime.now(settings.zone).replace(hour=0, minute=0, second=0, microsecond=0)


def _usage_line(total: Total) -> str:
    failed = f"（失败 {total.failures}）" if total.failures else ""
    return (
        f"- {ROLES.get(total.role, total.role)} {total.calls} 次{failed}，"
        f"输入 {total.prompt_tokens}（缓存 {total.cached_tokens}），输出 {total.completion_tokens}，"
        f"平均 {total.seconds / total.calls:.1f} 秒"
    )
