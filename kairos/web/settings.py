"""The 设置 tab. No stored secret enters the page."""

import re
from dataclasses import replace

from starlette.responses import Response

from kairos.errors import Refusal
from kairos.gateway.channel import GuidedLogin
from kairos.llm.providers import PRESETS
from kairos.owner import Receipt
from kairos.upkeep.setup import push_addresses
from kairos.upkeep.setup.model_choice import ModelChoice, in_use, is_elsewhere
from kairos.upkeep.setup.settings_files import set_by_environment
from kairos.web.backend import Backend
from kairos.web.rendering import page
from kairos.web.status import drawn_code

_HAS_LANDED = "web.has_landed"
_SERVICES = {"wecombot": "企业微信", "mailto": "邮件", "mailtos": "邮件"}


def landing(backend: Backend) -> str:
    """Where the link leads: here while WeChat wants a login, and the first time if there is no model."""
    if is_first := not backend.db.get(_HAS_LANDED):
        backend.db.set(_HAS_LANDED, True)
    link = backend.counters.link()
    is_unfinished = (link and link.state == "login") or (is_first and not backend.setup.has_model)
    return "/settings" if is_unfinished else "/"


def show(backend: Backend) -> Response:
    setup, status = backend.setup, backend.counters.read()
    stored, link = setup.stored(), status.link
    model, vision = in_use("model", stored), in_use("vision", stored)
    sees_elsewhere = is_elsewhere("vision", stored)
    return page(
        backend,
        "settings",
        status,
        link=link,
        code=drawn_code(link),
        login_needs=backend.login.login_needs() if backend.login else "",
        is_pending=setup.is_pending,
        presets=PRESETS,
        written=stored.model,
        model=model,
        vision=vision,
        sees_elsewhere=sees_elsewhere,
        routes=[
            _SERVICES.get(each, each)
            for each in re.findall(r"(?<!\S)(\w+)://", stored.push.url.get_secret_value())
        ],
        can_log_out=bool(backend.login),
        backup=setup.backup(stored.backup.folder),
        zone=stored.zone,
        is_zone_chosen=bool(stored.timezone),
        overrides=set_by_environment,
        sight=status.sight,
        install=setup.sight_install,
    )


def enter_pin(backend: Backend, pin: str = "") -> Receipt:
    _login(backend).enter_pin(pin)
    return Receipt("", "已交给微信核对", marked=False)


def new_code(backend: Backend) -> Receipt:
    _login(backend).offer_new_code()
    return Receipt("", "正在取新的二维码", marked=False)


def log_out(backend: Backend) -> Receipt:
    _login(backend).log_out()
    return Receipt("settings", "已退出微信。要再连上，用同一个微信号扫码")


def set_model(backend: Backend, choice: ModelChoice, form: dict[str, str]) -> Receipt:
    return backend.setup.set_model(replace(choice, vision=form.get("vision")))


def cancel_trial(backend: Backend) -> Receipt:
    backend.setup.cancel_trial()
    return Receipt("", "", marked=False)


def remove_model(backend: Backend) -> Receipt:
    return backend.setup.remove_model()


def set_push(
    backend: Backend,
    service: str = "",
    url: str = "",
    webhook: str = "",
    address: str = "",
    password: str = "",
    server: str = "",
) -> Receipt:
    if service == "wecom":
        url = push_addresses.wecom(webhook)
    elif service == "mail":
        url = push_addresses.mail(address, password, server)
    return backend.setup.set_push(url)


def test_push(backend: Backend) -> Receipt:
    return backend.setup.test_push()


def remove_push(backend: Backend) -> Receipt:
    return backend.setup.remove_push()


def set_backup_folder(backend: Backend, folder: str = "") -> Receipt:
    return backend.setup.set_backup_folder(folder)


def remove_backup_folder(backend: Backend) -> Receipt:
    return backend.setup.remove_backup_folder()


def set_timezone(backend: Backend, zone: str = "") -> Receipt:
    return backend.setup.set_timezone(zone)


def turn_sight_on(backend: Backend, source: str = "") -> Receipt:
    backend.setup.sight_install.start(backend.archive.sight, source)
    return Receipt("", "开始安装了，可以先离开这一页", marked=False)


def turn_sight_off(backend: Backend) -> Receipt:
    return backend.archive.sight.turn_off()


def _login(backend: Backend) -> GuidedLogin:
    if not backend.login:
        raise Refusal("这种接入方式请在终端里运行 kairos login。")
    return backend.login
