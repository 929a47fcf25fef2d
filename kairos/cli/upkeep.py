"""Health, backups and exports from the terminal."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kairos.cli.context import chosen_home, open_app, say
from kairos.errors import Refusal

if TYPE_CHECKING:
    from kairos.app import App

commands = typer.Typer()

_MARKS = {"fine": "✓", "advice": "·", "problem": "✗"}
_MOST_REMARKS = 20


@commands.command()
def doctor(
    context: typer.Context,
    fix: Annotated[bool, typer.Option("--fix", help="Make the repairs that lose nothing.")] = False,
) -> None:
    """Check everything, trying each model, and say what to do. Exits 1 if there is a problem."""
    from kairos.files import log_to
    from kairos.upkeep.doctor import examine

    home = chosen_home(context).create()
    log_to(home.logs / "kairos.log")
    problems, has_loss = 0, False
    for name, finding in examine(home, lambda: open_app(context).checks(), fix=fix):
        say(f"{_MARKS[finding.level]} {name}：{finding.text}")
        problems += finding.level == "problem"
        has_loss |= finding.is_loss
    if problems:
        say(f"\n发现 {problems} 个问题。")
    else:
        say("\n有存档的文件不见了，见上文。其余正常。" if has_loss else "\n没有发现问题。")
    raise typer.Exit(1 if problems else 0)


@commands.command()
def health(context: typer.Context) -> None:
    """Exit 0 if the daemon is alive, even while WeChat is away. Quick, for a container or a monitor."""
    from kairos.upkeep import heartbeat

    state = heartbeat.read_state(chosen_home(context))
    say(heartbeat.WORDING[state])
    raise typer.Exit(1 if state in ("stopped", "stuck") else 0)


@commands.command()
def backup(
    context: typer.Context,
    path: Annotated[
        Path | None, typer.Argument(help="A new .zip file, or a folder. By default, backups/ in the home.")
    ] = None,
    with_keys: Annotated[bool, typer.Option("--with-keys", help="Include API keys and logins.")] = False,
    daily: Annotated[
        bool, typer.Option("--daily", help="Instead, make the daily backup in `backup.folder` now.")
    ] = False,
) -> None:
    """Write the whole home into one file. The daemon may keep running."""
    from kairos.upkeep.backup import back_up
    from kairos.upkeep.findings import amount
    from kairos.upkeep.folder_backup import NAME_ONE, FolderBackup

    home = chosen_home(context)
    if not daily:
        made = back_up(home, path, with_keys=with_keys)
    elif path or with_keys:
        raise Refusal("--daily 只备份到设置好的文件夹，也不含密钥。")
    elif folder := (app := open_app(context)).settings.backup.folder:
        made = FolderBackup(home, app.db, folder).run()
    else:
        raise Refusal(f"还没有备份文件夹。{NAME_ONE}")
    if made.path.is_relative_to(home.root):
        made.remarks.insert(0, "这份备份在主目录里，会和原件一起丢。请把它拷到另一块硬盘上。")
    for remark in made.remarks[:_MOST_REMARKS]:
        say(f"⚠ {remark}")
    if len(made.remarks) > _MOST_REMARKS:
        say(f"⚠ 还有 {len(made.remarks) - _MOST_REMARKS} 个文件没有放进去。")
    keys = "含密钥和登录，请妥善保管" if with_keys else "不含密钥和登录"
    verdict = "✓ 已备份" if made.is_complete else "⚠ 备份不完整，里面有"
    size = "" if daily else f"{amount(made.path.stat().st_size)}，"
    say(f"{verdict} {made.items} 项存档，{size}{keys}：\n{made.path.parent if daily else made.path}")
    raise typer.Exit(0 if made.is_complete else 1)


@commands.command()
def restore(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A backup, the backup folder, or a snapshot.")],
    force: Annotated[
        bool, typer.Option("--force", help="Replace what the home holds, keeping that in backups/.")
    ] = False,
) -> None:
    """Verify a backup and put it back. Stop the daemon first."""
    from kairos.upkeep.findings import some
    from kairos.upkeep.restore import restore as put_back

    home = chosen_home(context)
    done = put_back(home, file.expanduser(), force=force)
    made_at = time.strftime("%Y-%m-%d %H:%M", time.localtime(done.manifest.made_at))
    what = "数据库和记忆" if done.manifest.scope == "snapshot" else "备份"
    mark, count = "⚠" if done.lost else "✓", len(done.manifest.files) - len(done.lost)
    say(f"{mark} 已把 {made_at} 的{what}恢复到 {home.root}，{count} 个文件校验无误。")
    if done.lost:
        say(f"⚠ {some(done.lost, _MOST_REMARKS)} 在备份里缺失或损坏，没有恢复。网盘同步完了吗？")
    if done.aside:
        say(f"原来的内容留在 {done.aside}")
    if done.manifest.scope == "snapshot":
        say("接着运行 kairos doctor --fix，让索引跟上快照之后的文件。")
    elif done.manifest.scope == "home":
        say("备份里没有密钥和登录。运行 kairos doctor 看看还缺什么。")
    raise typer.Exit(1 if done.lost else 0)


@commands.command()
def export(
    context: typer.Context,
    file: Annotated[
        Path | None, typer.Argument(help="A new .csv file, or a folder. By default, here.")
    ] = None,
    markdown: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="Instead, write pages for Obsidian and the originals into a new folder."
        ),
    ] = None,
) -> None:
    """Write the archive's index as CSV for Excel, or the whole archive as Markdown."""
    from kairos.upkeep.export import export as write

    path = (file or Path()).expanduser().resolve()
    if path.suffix.lower() in (".xls", ".xlsx"):
        raise Refusal(f"导出的是 CSV，Excel 能直接打开。请把名字改成 {path.stem}.csv。")
    if not ((home := chosen_home(context)).database.exists() or home.archive.is_dir()):
        raise Refusal(f"{home.root} 里没有存档。请检查 --home。")
    if markdown and file:
        raise Refusal("一次只能导出一种：给 CSV 的文件名，或者 --markdown 文件夹。")
    if markdown:
        _export_markdown(open_app(context), markdown.expanduser().resolve())
        return
    if path.is_dir() or path.suffix.lower() != ".csv":
        path /= f"kairos-{time.strftime('%Y%m%d-%H%M%S')}.csv"
    app = open_app(context)
    _ = app.archive  # rebuilds a lost index
    say(f"✓ 已导出 {write(app.db, app.settings.zone, path)} 项：\n{path}")


def _export_markdown(app: "App", folder: Path) -> None:
    from kairos.owner.receipts import listed
    from kairos.upkeep.markdown import export_markdown

    app.archive.finish_dating()
    exported = export_markdown(app.home, app.db, app.settings.zone, folder)
    say(f"✓ 已导出 {exported.pages} 项。在 Obsidian 里把这个文件夹作为仓库打开：\n{folder}")
    if exported.without_original:
        say(f"⚠ {listed(exported.without_original)} 的原件不在存档文件夹里，只导出了文字。")
    if unread := app.archive.unread():
        say(f"⚠ 还有 {unread} 项没读完，它们的页面里没有文字。")
