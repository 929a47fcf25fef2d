"""`kairos init`: picks a provider, takes a key, tries it, and offers the second route, sight and a backup."""

import sys
import unicodedata
from typing import TYPE_CHECKING, Annotated

import typer

from kairos.cli import sight
from kairos.cli.context import chosen_home
from kairos.errors import Refusal

if TYPE_CHECKING:
    from kairos.app import App
    from kairos.upkeep.setup.model_choice import ModelChoice

commands = typer.Typer()

_YES = ("y", "yes", "是", "好", "要", "开", "开启")


@commands.command()
def init(
    context: typer.Context,
    provider: Annotated[str, typer.Option(help="A preset's name, or any compatible base URL.")] = "",
    name: Annotated[str, typer.Option(help="The conversation model; by default, the preset's.")] = "",
    vision: Annotated[str, typer.Option(help="The model for images; by default, the preset's.")] = "",
) -> None:
    """Choose a model provider, a second route and a backup folder. Nothing that fails is saved."""
    from kairos.app import App
    from kairos.config import ModelSettings, load_settings
    from kairos.llm.providers import PRESETS
    from kairos.upkeep.setup.model_choice import ROLES

    # Without the stored models, since an incomplete one is what this command is asked to mend.
    home, unset = chosen_home(context), dict.fromkeys(("model", *ROLES), ModelSettings())
    app = App(home, load_settings(home).model_copy(update=unset))
    context.call_on_close(app.close)
    if not provider:
        for number, (key, preset) in enumerate(PRESETS.items(), 1):
            typer.echo(f"{number:>2}. {preset.title}（{key}）")
        provider = _ask("选一个服务商（编号、名字，或兼容 OpenAI 的 base_url；直接回车跳过）")
    if provider:
        choice = _ask_for_model(provider, name, vision)
        typer.echo(f"正在试 {choice.name} …")
        typer.echo(app.setup.set_model(choice).text)
    typer.echo(
        "微信在你十来个小时不说话后会拒收消息，提醒可以改走备用通道（Bark、Server酱、ntfy、企业微信、邮件）。"
    )
    if url := _ask("备用通道的 Apprise 地址，如 barks://api.day.app/设备码（直接回车跳过）"):
        typer.echo(app.setup.set_push(url).text)
    _offer_sight(app)
    typer.echo("存档只有一份。给一个另一块硬盘上的、或网盘同步的文件夹，Kairos 每天备份到那里（不加密）。")
    if folder := _ask("备份文件夹的完整路径（直接回车跳过）", as_typed=True):
        typer.echo(app.setup.set_backup_folder(folder).text)
    typer.echo("设置结束。运行 kairos run 启动；已经在运行的会自己用上。")


def _ask_for_model(provider: str, name: str, vision: str) -> "ModelChoice":
    from kairos.llm.providers import PRESETS, Preset
    from kairos.upkeep.setup.model_choice import ModelChoice

    if "://" in provider:
        key, base_url, preset = "", provider, Preset("", provider)
    else:
        key = {str(number): key for number, key in enumerate(PRESETS, 1)}.get(provider, provider.lower())
        if key not in PRESETS:
            raise Refusal(
                f"没有“{provider}”这个服务商，可选：{'、'.join(PRESETS)}，或者填以 http 开头的 base_url。"
            )
        base_url, preset = "", PRESETS[key]
    api_key = _ask("API key（不需要或不用改就直接回车）", secret=True) if preset.needs_key else ""
    if not (name := name or preset.chat or _ask("模型名")):
        raise Refusal("没有模型名，什么也没有保存。")
    vision = vision or preset.vision or _ask("看图用的模型名（直接回车则先识字再分类）")
    return ModelChoice(key, base_url, api_key, name, vision)


def _offer_sight(app: "App") -> None:
    typer.echo("识图用一个本地模型按画面找图和分类，不要 key，图片也不出这台电脑。要下载 1.5 GB。")
    if _ask("现在开启识图吗（y 开启；直接回车跳过，以后可以运行 kairos sight on）").lower() in _YES:
        try:
            sight.turn_on(app)
        except Refusal as refusal:
            typer.echo(f"⚠ {refusal}")


def _ask(question: str, *, secret: bool = False, as_typed: bool = False) -> str:
    """The end of piped input skips the remaining questions."""
    if sys.stdin.isatty():
        answer: str = typer.prompt(question, "", show_default=False, hide_input=secret, prompt_suffix="：")
    else:
        typer.echo(f"{question}：")
        answer = sys.stdin.readline()
    return (answer if as_typed else unicodedata.normalize("NFKC", answer)).strip()
