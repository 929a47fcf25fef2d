"""`kairos init`: picks a provider, takes a key, tries it, and offers the second route and sight."""

import sys
import unicodedata
from typing import TYPE_CHECKING, Annotated

import typer

from kairos.cli import sight
from kairos.cli.context import chosen_home, open_app
from kairos.errors import Refusal

if TYPE_CHECKING:
    from kairos.config import Home, ModelSettings

commands = typer.Typer()

_YES = ("y", "yes", "是", "好", "要", "开", "开启")


@commands.command()
def init(
    context: typer.Context,
    provider: Annotated[str, typer.Option(help="A preset's name, or any compatible base URL.")] = "",
    name: Annotated[str, typer.Option(help="The conversation model; by default, the preset's.")] = "",
    vision: Annotated[str, typer.Option(help="The model for images; by default, the preset's.")] = "",
) -> None:
    """Choose a model provider and a second route, and try both. Nothing that fails is saved."""
    from kairos.llm.providers import PRESETS

    home = chosen_home(context).create()
    if not provider:
        for number, (key, preset) in enumerate(PRESETS.items(), 1):
            typer.echo(f"{number:>2}. {preset.title}（{key}）")
        provider = _ask("选一个服务商（编号、名字，或兼容 OpenAI 的 base_url；直接回车跳过）")
    if provider:
        _set_up_models(home, provider, name, vision)
    typer.echo(
        "微信在你十来个小时不说话后会拒收消息，提醒可以改走备用通道（Bark、Server酱、ntfy、企业微信、邮件）。"
    )
    if url := _ask("备用通道的 Apprise 地址，如 barks://api.day.app/设备码（直接回车跳过）"):
        _set_up_push(home, url)
    _offer_sight(context)
    typer.echo("设置结束。运行 kairos run 启动；已经在运行的要重启才生效。")


def _set_up_models(home: "Home", provider: str, name: str, vision: str) -> None:
    from kairos.llm.providers import PRESETS, Preset

    if "://" in provider:
        section, preset = {"base_url": provider}, Preset("", provider)
    else:
        key = {str(number): key for number, key in enumerate(PRESETS, 1)}.get(provider, provider.lower())
        if key not in PRESETS:
            raise Refusal(
                f"没有“{provider}”这个服务商，可选：{'、'.join(PRESETS)}，或者填以 http 开头的 base_url。"
            )
        section, preset = {"provider": key}, PRESETS[key]
    api_key = _ask("API key（不需要就直接回车）", secret=True) if preset.needs_key else ""
    if not (name := name or preset.chat or _ask("模型名")):
        raise Refusal("没有模型名，什么也没有保存。")
    _try(home, "model", section | {"name": name, "api_key": api_key})
    _save(home, "model", section | {"name": name})
    _save_secret(home, "KAIROS_MODEL__API_KEY", api_key)
    _save(home, "vision", {})
    if vision := vision or preset.vision or _ask("看图用的模型名（直接回车则先识字再分类）"):
        try:
            _try(home, "vision", section | {"name": vision, "api_key": api_key})
        except Refusal as refusal:
            typer.echo(f"{refusal}图片会先识字再分类。")
        else:
            _save(home, "vision", {"name": vision})


def _try(home: "Home", role: str, given: dict[str, str]) -> None:
    from contextlib import closing

    from kairos.app import App
    from kairos.llm import trial
    from kairos.llm.client import Model
    from kairos.llm.endpoint import Endpoint

    settings = _settings(given)
    typer.echo(f"正在试 {settings.name} …")
    with closing(App(home)) as app:
        model = Model("trial", Endpoint(settings, app.models.usage), app.memory.core)
        try:
            doubt = trial.sees(model) if role == "vision" else trial.calls_tools(model)
        except Refusal as refusal:
            raise Refusal(f"{settings.name} 没有试通，没有保存：{refusal}") from None
    if doubt and role == "vision":
        raise Refusal(doubt)
    typer.echo(f"⚠ {doubt}" if doubt else f"✓ {settings.name} 可以用")


def _settings(given: dict[str, str]) -> "ModelSettings":
    from pydantic import ValidationError

    from kairos.config import ModelSettings
    from kairos.llm.providers import resolve

    try:
        own = ModelSettings.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        raise Refusal(f"{problem['loc'][0]} {problem['msg'].removeprefix('Value error, ')}") from None
    return resolve("model", own, own) or own


def _set_up_push(home: "Home", url: str) -> None:
    from kairos.channels.push import Push

    if not Push(url).send("备用通道接通了。"):
        raise Refusal("测试消息没有发出去，备用通道没有保存。请检查地址，再运行一次 kairos init。")
    _save_secret(home, "KAIROS_PUSH__URL", url)
    typer.echo("✓ 已发出一条测试消息，请看看手机")


def _offer_sight(context: typer.Context) -> None:
    typer.echo("识图用一个本地模型按画面找图和分类，不要 key，图片也不出这台电脑。要下载 1.5 GB。")
    if _ask("现在开启识图吗（y 开启；直接回车跳过，以后可以运行 kairos sight on）").lower() in _YES:
        try:
            sight.turn_on(open_app(context))
        except Refusal as refusal:
            typer.echo(f"⚠ {refusal}")


def _save(home: "Home", section: str, values: dict[str, str]) -> None:
    """Replace which model a section names. Comments and all else stay."""
    import tomlkit

    from kairos.files import write_atomically

    document = tomlkit.parse(home.settings.read_text("utf-8-sig") if home.settings.exists() else "")
    table = document.setdefault(section, tomlkit.table())
    for key in ("provider", "base_url", "name", "api_key"):
        table.pop(key, None)
    table.update(values)
    if not table:
        del document[section]
    write_atomically(home.settings, tomlkit.dumps(document).encode())


def _save_secret(home: "Home", name: str, value: str) -> None:
    from dotenv import set_key

    home.env.touch(mode=0o600)
    set_key(home.env, name, value)
    home.env.chmod(0o600)


def _ask(question: str, *, secret: bool = False) -> str:
    """The end of piped input skips the remaining questions."""
    if sys.stdin.isatty():
        answer: str = typer.prompt(question, "", show_default=False, hide_input=secret, prompt_suffix="：")
    else:
        typer.echo(f"{question}：")
        answer = sys.stdin.readline()
    return unicodedata.normalize("NFKC", answer).strip()
