"""Remakes the README's pictures: `python -m scripts.pictures`. Needs Chromium and a Chinese font.

The real daemon runs with no model against the loopback iLink server, and is sent screenshots that are
drawn here. chat.png draws the messages that the iLink server got; page.png is the daemon's own page.
"""

import base64
import io
import re
import shutil
import tempfile
import time
from contextlib import closing
from datetime import date, timedelta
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
from tests.daemon import Daemon, configure
from tests.servers.ilink import IlinkServer
from tests.waiting import until

PICTURES = Path(__file__).parent.parent / "docs" / "pictures"
QUIET_SECONDS = 5
"""An answer may come as several messages."""
STYLE = """<style>
* { box-sizing: border-box; margin: 0 }
body { font: 16px/1.5 "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", sans-serif; color: #1b1f1d }
.sample { width: 360px; height: 315px; padding: 22px; overflow: hidden }
.sample pre { font: 15px/1.75 "DejaVu Sans Mono", Menlo, Consolas, monospace !important }
.slip { height: 100%; padding: 18px 20px; border-radius: 14px; background: #fff }
.slip h1 { margin: 2px 0 14px; padding-bottom: 12px; border-bottom: 1px dashed #ccc; font-size: 25px }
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
.line p { max-width: 290px; padding: 8px 11px; border-radius: 6px; background: #fff; font-size: 15px;
          white-space: pre-line }
.line p.file { border-left: 26px solid #f0b849; font-weight: 600 }
.line.mine p { background: #95ec69 }
.line img { width: 150px; height: 84px; border-radius: 6px; object-fit: cover; object-position: top }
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
    f'<text x="{at * 53 + 2}" y="{194 - tall}" font-size="14">{tall / 4:.0f}%</text>'
    for at, tall in enumerate((64, 92, 80, 128, 150, 176))
)
TALK = """<div class="line"><i>友</i><p>周六去爬山吗？</p></div>
<div class="line mine"><i>我</i><p>好啊，几点出发</p></div>
<div class="line"><i>友</i><p>八点，地铁口见</p></div>
<div class="line mine"><i>我</i><p>收到，我带水</p></div>"""
CHART = f"""<h2>销售额同比增长率</h2><small>1 月至 6 月 · 数据统计</small>
<svg width="316" height="200" style="margin-top: 10px">{BARS}</svg>"""
TRACEBACK = (
    'Traceback (most recent call last):\n  File "app.py", line 42, in main\n    total = order["sum"]\n'
    "KeyError: 'sum'"
)
QUERY = "SELECT city, SUM(amount)\nFROM orders\nWHERE paid_at >= :since\nGROUP BY city\nORDER BY 2 DESC;"
TODAY = date.today()


def day(ahead: int) -> str:
    then = TODAY + timedelta(ahead)
    return f"{then.year}年{then.month}月{then.day}日"


def invoice(serial: int, seller: str, amount: int, capitals: str) -> str:
    rows = {
        "发票号码：": f"2632200000000000{serial:04}",
        "开票日期：": day(-min(serial, TODAY.day - 1)),
        "销售方名称：": seller,
        "价税合计（大写）": f"{capitals}圆整",
        "（小写）": f"¥{amount}.00",
    }
    return slip("#f3d37a", "", "电子发票（普通发票）", rows)


TICKET = {"车次": "G13", "发车时间": f"{day(5)} 09:00", "座位": "7车12A号", "检票口": "8A"}
PARCEL = {"快递公司": "中通快递", "取件地点": "东门菜鸟驿站", "营业时间": "09:00-21:00"}
VISIT = {"科室": "口腔科", "就诊时间": f"{day(3)} 14:30", "就诊地点": "门诊楼三层"}
# Each step is the owner's words, or a drawing to send. Each list is one phone.
STORY = [
    [
        "以后发票放到报销",
        invoice(9, "青禾餐饮", 106, "壹佰零陆"),
        invoice(16, "远山酒店", 553, "伍佰伍拾叁"),
    ],
    [
        slip("#4d9be8", "铁路12306 · 出票成功", "北京南 → 上海虹桥", TICKET),
        "去上海的车几点",
        slip("#f6a55f", "您的包裹已到站", "取件码 3-2-1088", PARCEL),
    ],
    ["这个月报销一共多少", "打包发我"],
]
AFTER = [
    code("pytb", "github-dark", TRACEBACK),
    sample("#ededed; padding: 40px 8px", TALK),
    sample("#f5f6ff", CHART),
    code("sql", "dracula", QUERY),
    slip("#6cc5b0", "市第一医院", "预约挂号成功", VISIT),
    "加个待办 今天交水费",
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


def exchange(browser: Browser, wechat: IlinkServer, step: str) -> str:
    """One message and its answers, as HTML."""
    seen = len(wechat.shown)
    if step.startswith("<"):
        png = render(browser, step)
        wechat.send_image(png)
        mine = f'<img src="{inline(png)}">'
    else:
        wechat.say(step)
        mine = f"<p>{step}</p>"
    until(lambda: wechat.shown[seen:] and time.monotonic() - wechat.shown[-1].at > QUIET_SECONDS, 180)
    lines = [f'<div class="line mine"><i>我</i>{mine}</div>']
    for answer in wechat.shown[seen:]:
        print(answer.text, flush=True)
        lines.append(f'<div class="line"><i>K</i><p class="{answer.kind}">{escape(answer.text)}</p></div>')
    return "".join(lines)


def tell_story(browser: Browser, wechat: IlinkServer) -> str:
    phones = ["".join(exchange(browser, wechat, step) for step in steps) for steps in STORY]
    inside = "".join(f'<div class="chat"><header>Kairos</header>{each}</div>' for each in phones)
    return f'<div class="pair">{inside}</div>'


def photograph_page(browser: Browser, link: str) -> str:
    """The archive on a desktop, beside a question on a phone."""
    with browser.new_page(viewport={"width": 1320, "height": 720}, device_scale_factor=1.5) as page:
        page.goto(link)
        page.get_by_role("link", name="存档").first.click()  # With no model, the link first leads to 设置.
        page.locator(".card").first.wait_for()
        page.wait_for_load_state("networkidle")
        desktop = page.screenshot()
    phone = {"viewport": {"width": 360, "height": 720}, "is_mobile": True, "has_touch": True}
    with browser.new_page(**phone, color_scheme="dark", device_scale_factor=1.5) as page:
        page.goto(link)
        page.get_by_label("搜索").fill("去上海的车几点")
        page.locator("#answer p").wait_for()
        page.wait_for_function("() => [...document.images].every((image) => image.complete)")
        shots = [desktop, page.screenshot()]
    framed = '<img src="{}" height="720" style="border-radius: 14px; outline: 1px solid #c5cfc9">'
    inside = "".join(framed.format(inline(shot)) for shot in shots)
    return f'<div class="pair">{inside}</div>'


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, IlinkServer() as wechat, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        home = Home(Path(folder) / "home").create()
        wechat.log_in(home)
        configure(home, ilink=wechat.section(), backup={"folder": folder})
        with closing(open_database(home.database)) as db:
            db.set(welcome.DECIDED, True)
        with Daemon(home) as daemon:
            save(render(browser, tell_story(browser, wechat), 1.5), "chat.png")
            for step in AFTER:
                exchange(browser, wechat, step)
            link = re.search(r"http://\S+token=\w+", daemon.output)[0]
            save(render(browser, photograph_page(browser, link), 1.5), "page.png")
            daemon.stop()


if __name__ == "__main__":
    main()
