"""The WeChat link, the queues, and token use."""

from dataclasses import dataclass
from datetime import date, timedelta

import segno
from markupsafe import Markup
from starlette.responses import Response

from kairos.gateway.channel import Link
from kairos.llm.usage import ROLES
from kairos.owner import Route
from kairos.web.backend import Backend
from kairos.web.rendering import page

DAYS = 30


@dataclass(frozen=True)
class Bar:
    day: date
    cached: int
    fresh: int
    written: int

    @property
    def total(self) -> int:
        return self.cached + self.fresh + self.written


def show(backend: Backend) -> Response:
    status = backend.counters.read()
    today = backend.agenda.wording.now().replace(hour=0, minute=0, second=0, microsecond=0)
    midnights = [today - timedelta(days=back) for back in reversed(range(DAYS))]
    bars = []
    for midnight in midnights:
        totals = backend.usage.totals(midnight.timestamp(), (midnight + timedelta(days=1)).timestamp())
        cached = sum(each.cached_tokens for each in totals)
        fresh = max(0, sum(each.prompt_tokens for each in totals) - cached)
        bars.append(Bar(midnight.date(), cached, fresh, sum(each.completion_tokens for each in totals)))
    return page(
        backend,
        "status",
        status,
        is_out_of_sends=backend.owner.outbox.sends_left(Route.WECHAT) == 0,
        code=drawn_code(status.link),
        bars=bars,
        tallest=_rounded_up(max(bar.total for bar in bars)),
        totals=sorted(backend.usage.totals(midnights[0].timestamp()), key=lambda each: -each.prompt_tokens),
        roles=ROLES,
    )


def _rounded_up(count: int) -> int:
    """The top of the chart's scale: round, and round when halved."""
    step = int(2 * 10 ** max(0, len(str(count // 4)) - 1))
    return -(-count // step) * step


def drawn_code(link: Link | None) -> Markup:
    """The drawing holds squares only, and none of the code's text. It is empty if no code is on offer."""
    if not (link and link.qr):
        return Markup()
    return Markup(segno.make_qr(link.qr, error="l").svg_inline(omitsize=True, light="#fff", border=3))
