"""Remakes the README's pictures: `python -m scripts.pictures`. Needs Chromium and a Chinese font.

The real daemon runs between the loopback iLink server and a scripted model, and is sent screenshots that
are drawn here. chat.png draws the messages that the iLink server got; page.png is the daemon's own page.
"""

import base64
import io
import re
import shutil
import tempfile
from contextlib import closing
from html import escape
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, sync_playwright
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from kairos.config import Home
from kairos.db.schema import open_database
from kairos.gateway import welcome
from tests.assistant import Assistant, label
from tests.daemon import Daemon
from tests.servers.ilink import IlinkServer
from tests.servers.model import ModelServer, call
from tests.waiting import until

PICTURES = Path(__file__).parent.parent / "docs" / "pictures"
SAID = "如果我截的图是代码的话，给它放到代码笔记分类"
STYLE = """<style>
* { box-sizing: border-box; margin: 0 }
body { font: 16px/1.5 "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", sans-serif; color: #1b1f1d }
.sample { width: 360px; height: 315px; padding: 22px; overflow: hidden }
.sample pre { font: 15px/1.75 "DejaVu Sans Mono", Menlo, Consolas, monospace !important }
.slip { height: 100%; padding: 18px 20px; border-radius: 14px; background: #fff }
.slip h1 { margin: 2px 0 14px; padding-bottom: 12px; border-bottom: 1px dashed #ccc; font-size: 32px }
.slip p, .chat header { display: flex; justify-content: space-between; line-height: 2 }
small, .slip p span { color: #808583 }
.pair { display: flex; gap: 24px; width: max-content; padding: 24px; background: #dfe9e3 }
.chat { width: 400px; padding-bottom: 14px; background: #ededed }
.chat header { justify-content: center; padding: 8px; border-bottom: 1px solid #dadada; font-weight: 600 }
.line { display: flex; align-items: flex-start; gap: 9px; margin: 13px 12px 0 }
.line.mine { flex-direction: row-reverse }
.line i { width: 38px; flex: none; border-radius: 6px; background: #0f7b5f; color: #fff;
          font: 700 17px/38px sans-serif; text-align: center }
.line.mine i { background: #6d86b5; font-family: inherit }
.line p { max-width: 282px; padding: 8px 11px; border-radius: 6px; background: #fff; font-size: 15px;
          white-space: pre-line }
.line.mine p { background: #95ec69 }
.line img { width: 138px; height: 88px; border-radius: 6px; object-fit: cover; object-position: top }
</style>"""


def sample(ground: str, inside: str) -> str:
    return f'<div class="sample" style="background: {ground}">{inside}</div>'


def code(language: str, theme: str, source: str) -> str:
    formatter = HtmlFormatter(style=theme, noclasses=True, nobackground=True)
    marked = highlight(source, get_lexer_by_name(language), formatter)
    return sample(f"{formatter.style.background_color}; color: #ddd", marked)


def slip(ground: str, kind: str, headline: str, rows: dict[str, str]) -> str:
    lines = "".join(f"<p><span>{name}</span>{value}</p>" for name, value in rows.items())
    return sample(ground, f'<div class="slip"><small>{kind}</small><h1>{headline}</h1>{lines}</div>')


BARS = "".join(
    f'<rect x="{at * 53}" y="{200 - tall}" width="38" height="{tall}" rx="5" fill="#6672d6"/>'
    for at, tall in enumerate((64, 92, 80, 128, 150, 188))
)
HILLS = """<svg viewBox="0 0 360 315" style="margin: -22px; width: 360px">
<circle cx="250" cy="110" r="42" fill="#fff3d6"/>
<path d="M0 200L85 105l90 100 55-45 130 85v70H0z" fill="#b9777c"/>
<path d="M0 250l130-70 120 75 110-50v110H0z" fill="#6c5378"/>
<path d="M0 285q180-50 360 0v30H0z" fill="#38365a"/></svg>"""
TALK = """<div class="line"><i>友</i><p>周六去爬山吗？</p></div>
<div class="line mine"><i>我</i><p>好啊，几点出发</p></div>
<div class="line"><i>友</i><p>八点，地铁口见</p></div>
<div class="line mine"><i>我</i><p>收到，我带水</p></div>"""
CHART = f"""<h2>月活跃用户</h2><small>1 月至 6 月 · 增长 194%</small>
<svg width="316" height="200" style="margin-top: 10px">{BARS}</svg>"""
ORDER = {"商品": "87 键机械键盘", "颜色": "雾蓝", "配送": "预计明天送达", "发票": "已申请"}
TICKET = {"发车": "周五 09:20", "座位": "05 车 12F", "检票口": "8A", "票价": "¥ 73.00"}
INVOICE = {"项目": "餐饮服务", "税率": "6%", "税额": "¥ 27.51", "状态": "已开具"}
QUERY = "SELECT city, SUM(amount)\nFROM orders\nWHERE paid_at >= :since\nGROUP BY city\nORDER BY 2 DESC;"
RETRY = (
    "async function retry(task) {\n  for (let n = 0; n < 3; n++) {\n    try {\n"
    "      return await task();\n    } catch {\n      await sleep(2 ** n);\n    }\n  }\n}"
)
UNPACK = (
    'def to_user(row):\n    # keys become arguments\n    return User(**row)\n\nrow = {"id": 7, "age": 30}\n'
    "user = to_user(row)\nprint(user.id)"
)
TRACEBACK = (
    'Traceback (most recent call last):\n  File "app.py", line 42, in main\n    total = order["sum"]\n'
    "KeyError: 'sum'"
)
STORY = {
    "按城市汇总订单的 SQL": code("sql", "dracula", QUERY),
    "带退避的重试函数": code("js", "one-dark", RETRY),
    "Python row 字典解包说明": code("python", "monokai", UNPACK),
}
OTHERS = [
    ("报错日志", "KeyError: 'sum'", code("pytb", "github-dark", TRACEBACK)),
    ("购物", "机械键盘订单", slip("#f6a55f", "订单已发货", "¥ 399.00", ORDER)),
    ("照片", "山顶的日落", sample("#f7bd8f", HILLS)),
    ("聊天记录", "周六爬山的约定", sample("#ededed; padding: 40px 8px", TALK)),
    ("图表数据", "上半年月活趋势", sample("#f5f6ff", CHART)),
    ("出行", "上海到杭州的高铁票", slip("#4d9be8", "电子客票 · G7311", "上海 → 杭州", TICKET)),
    ("票据账单", "聚餐发票 486 元", slip("#f3d37a", "电子发票（普通发票）", "¥ 486.00", INVOICE)),
]


def render(browser: Browser, body: str, scale: float = 2) -> bytes:
    with browser.new_page(device_scale_factor=scale) as page:
        page.set_content(STYLE + body)
        return page.locator("body > div").screenshot()


def inline(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def save(png: bytes, name: str) -> None:
    image = Image.open(io.BytesIO(png)).convert("RGB")
    small = image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE)
    small.save(PICTURES / name, optimize=True)


def tell_story(browser: Browser, assistant: Assistant) -> str:
    """The conversation as HTML. The model's category comes from the prompt that it really receives."""
    wechat, lines = assistant.wechat, []

    def exchange(mine: str, send) -> None:
        seen = len(wechat.shown)
        send()
        lines.append(f'<div class="line mine"><i>我</i>{mine}</div>')
        for answer in until(lambda: wechat.shown[seen:], 120):
            lines.append(f'<div class="line"><i>K</i><p>{escape(answer.text)}</p></div>')

    def classify(request) -> dict:
        rule = re.search("代码截图放到“(.+?)”分类", request.system)
        return label(rule[1] if rule else "开发备忘", title)

    assistant.roles.update(filing=classify, refiling={"moves": []})
    assistant.script(call("remember", text="代码截图放到“代码笔记”分类"), "好，以后就这么放。")
    for position, title in enumerate(STORY):
        if position == 2:
            exchange(f"<p>{SAID}</p>", lambda: wechat.say(SAID))
        png = render(browser, STORY[title])
        exchange(f'<img src="{inline(png)}">', lambda png=png: wechat.send_image(png))
    return f'<div class="chat"><header>Kairos</header>{"".join(lines)}</div>'


def photograph_page(browser: Browser, link: str) -> str:
    """The archive on a desktop, beside a search on a phone."""
    with browser.new_page(viewport={"width": 1320, "height": 720}, device_scale_factor=1.5) as page:
        page.goto(link)
        page.locator(".card").nth(len(STORY) + len(OTHERS) - 1).wait_for()
        page.wait_for_load_state("networkidle")
        desktop = page.screenshot()
    phone = {"viewport": {"width": 360, "height": 720}, "is_mobile": True, "has_touch": True}
    with browser.new_page(**phone, color_scheme="dark", device_scale_factor=1.5) as page:
        page.goto(link)
        page.get_by_label("搜索").fill("发票")
        page.locator(".card:has(mark)").nth(1).wait_for(timeout=180_000)
        page.wait_for_function("() => [...document.images].every((image) => image.complete)")
        shots = [desktop, page.screenshot()]
    framed = '<img src="{}" height="720" style="border-radius: 14px; outline: 1px solid #c5cfc9">'
    inside = "".join(framed.format(inline(shot)) for shot in shots)
    return f'<div class="pair">{inside}</div>'


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        IlinkServer() as wechat,
        ModelServer() as model,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        assistant = Assistant(Home(Path(folder) / "home").create(), wechat, model)
        assistant.configure(vision={"name": "eyes"})
        with closing(open_database(assistant.home.database)) as db:
            db.set(welcome.DECIDED, True)
        with Daemon(assistant.home) as daemon:
            save(render(browser, tell_story(browser, assistant)), "chat.png")
            for category, title, drawing in OTHERS:
                assistant.roles["filing"] = label(category, title)
                wechat.send_image(render(browser, drawing))
                assistant.hears(title)
            link = re.search(r"http://\S+token=\w+", daemon.output)[0]
            save(render(browser, photograph_page(browser, link), 1.5), "page.png")
            daemon.stop()


if __name__ == "__main__":
    main()
