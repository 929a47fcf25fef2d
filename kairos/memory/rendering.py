"""The memory as a model sees it, and as the owner does."""

from collections.abc import Iterable
from datetime import datetime
from zoneinfo import ZoneInfo

from kairos.errors import Refusal
from kairos.memory.entries import LineVersion, MemoryLine, Part, to_the_owner
from kairos.memory.folder import Folder
from kairos.text.folding import fold

LONGEST_TOPIC = 12_000
MOST_TOPIC_LINES = 60
RULE_TITLES = {"honesty": "诚实", "risk": "谨慎", "style": "说话方式", "tools": "用工具"}
"""The files that every home starts with have English names."""
PART_NAMES = {
    Part.CORE: "长期要求",
    Part.PROFILE: "对你的了解",
    Part.TOPIC: "主题",
    Part.RULE: "做事习惯",
    Part.EPISODE: "经历",
}
SOURCES = {
    "chat": "聊天时记下",
    "command": "你用命令记下",
    "page": "你在网页上写下",
    "extraction": "从聊天里整理出",
    "consolidation": "经你同意合并而成",
}


def core(folder: Folder) -> str:
    return _section("主人的长期要求（必须遵守）", (entry.text for entry in folder.entries(Part.CORE)))


def lasting(folder: Folder) -> str:
    topics = [each.text[:100] for each in folder.entries(Part.TOPIC)][-MOST_TOPIC_LINES:]
    facts = _section("对主人的了解", [*(each.text for each in folder.entries(Part.PROFILE)), *topics])
    return f"{facts}\n\n{core(folder)}".strip()


def snapshot(folder: Folder) -> str:
    """The parts that change least come first, for the providers' prefix caches."""
    sections = [
        _section("做事习惯", (entry.text for entry in folder.entries(Part.RULE))),
        _section("对主人的了解", map(_belief, folder.entries(Part.PROFILE))),
        _section("主题索引（用 read_memory 读全文）", _index(folder)),
        core(folder),
    ]
    return "\n\n".join(filter(None, sections))


def topic(folder: Folder, title: str) -> str:
    wanted = fold(title).strip(" 《》“”\"'").removeprefix("topics/").removesuffix(".md")
    titles = {file: MemoryLine(file, "").title for file in folder.files(Part.TOPIC)}
    found = [file for file, name in titles.items() if fold(name) == wanted] or [
        file for file, name in titles.items() if wanted and (wanted in fold(name) or fold(name) in wanted)
    ]
    if len(found) != 1:
        raise Refusal(f"没有“{title[:40]}”这个主题。现有的主题：{'、'.join(titles.values()) or '无'}。")
    text = folder.text(found[0]).strip()
    return text if len(text) <= LONGEST_TOPIC else f"{text[:LONGEST_TOPIC]}\n（太长，后面的没有列出）"


def listing(folder: Folder) -> str:
    sections = [
        _section(PART_NAMES[Part.CORE], (entry.text for entry in folder.entries(Part.CORE))),
        _section(PART_NAMES[Part.PROFILE], map(_belief, folder.entries(Part.PROFILE))),
        _section(PART_NAMES[Part.TOPIC], _index(folder)),
    ]
    if not any(sections):
        sections = ["还没有记下关于你的事。可以直接告诉我，或者发 /remember 内容。"]
    sections.append(_section(PART_NAMES[Part.RULE], (entry.text for entry in folder.entries(Part.RULE))))
    sections += [f"⚠ {reading.problem}" for reading in folder.problems().values()]
    return "\n\n".join(filter(None, sections))


def story(entry: MemoryLine, events: list[LineVersion], zone: ZoneInfo) -> str:
    lines = [f"【{PART_NAMES[entry.part]}】{entry.text}"]
    for event in events:
        line = f"{datetime.fromtimestamp(event.at, zone):%Y-%m-%d %H:%M} {SOURCES[event.source]}"
        line += f"“{event.text}”" if event.text != entry.text else ""
        lines.append(line + (f"，你的原话：“{event.words[:200]}”" if event.words else ""))
    if not events:
        lines.append(f"不是从聊天里记的：它直接写在 memory/{entry.file} 里。")
    elif events[-1].replaced:
        lines.append("取代了：" + "；".join(events[-1].replaced))
    if reason := entry.detail.get("reason"):
        lines.append(f"依据：{reason}")
    return to_the_owner("\n".join(lines))


def _belief(entry: MemoryLine) -> str:
    confidence = entry.detail.get("confidence")
    try:
        is_unsure = float(str(confidence)) < 0.6
    except ValueError:
        is_unsure = fold(str(confidence)) in ("low", "低")
    return f"{entry.text}（不确定）" if is_unsure else entry.text


def _index(folder: Folder) -> list[str]:
    readings = (folder.read(file) for file in folder.files(Part.TOPIC))
    return [f"{each.entries[0].title}：{each.entries[0].text[:60]}" for each in readings if each.entries]


def _section(heading: str, lines: Iterable[str]) -> str:
    body = "".join(f"\n- {line}" for line in lines)
    return f"{heading}：{body}" if body else ""
