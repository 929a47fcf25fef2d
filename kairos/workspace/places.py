"""Which paths the agent may touch. No approval widens this."""

import fnmatch
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from kairos.config import Home
from kairos.errors import Refusal
from kairos.text.patterns import regex

COPIES = "存档副本"
MOST_ENTRIES = 500_000

_SECRETS = """
    .env .env.* .env-* .env_* .env~ *.env .envrc kairos.toml *.pem *.key *.p12 *.pfx *.ppk *.jks *.keystore
    *.kdbx id_rsa* id_dsa* id_ecdsa* id_ed25519* .ssh .gnupg .aws .azure .kube .docker gcloud keyrings
    keychains .password-store .netrc _netrc .npmrc .pypirc .pgpass .my.cnf .git-credentials credentials.json
    .bash_history .zsh_history
"""
_SECRET = regex("|".join(map(fnmatch.translate, _SECRETS.split())), re.IGNORECASE)
_PUBLIC = regex(r"\.env\.(example|sample|template)|cacert\.pem|id_\w+\.pub", re.IGNORECASE)


def is_secret(name: str) -> bool:
    # Windows opens `.env.` and `.env::$DATA` as `.env`.
    name = name.partition(":")[0].rstrip(". ")
    return bool(_SECRET.match(name)) and not _PUBLIC.fullmatch(name)


def known_as(path: Path) -> Path:
    """To the owner, the copy of an archived file has neither its folder nor its number."""
    number, _, name = path.name.partition("-")
    return Path(name) if path.parent.name == COPIES and number.isdigit() and name else path


class Places:
    def __init__(self, home: Home, folders: Iterable[Path]) -> None:
        self._home = home
        self._listed = [real(home.root / os.path.expanduser(each)) for each in folders]  # noqa: PTH111
        self.workspace = real(home.workspace)

    def locate(self, given: str) -> Path:
        """The real path of a file that may be touched. A relative one starts in the workspace."""
        if not given.strip() or not given.strip().replace("\u3000", " ").replace("\xa0", " ").isprintable():
            raise Refusal("路径是空的，或者含有控制字符。")
        named = self.workspace / os.path.expanduser(given.strip())  # noqa: PTH111
        if len(os.fsencode(named)) > 1000 or any(len(os.fsencode(part)) > 255 for part in named.parts):
            raise Refusal("路径太长，请换个短一些的名字。")
        self.guard(named)
        path = real(named)
        if not any(path.is_relative_to(root) for root in (self.workspace, *self._listed)):
            raise Refusal(
                f"{given} 不在工作区里。相对路径从 {self.workspace} 算起；"
                "别的文件夹要由主人加进 kairos.toml 的 [workspace] folders。"
            )
        return path

    def guard(self, named: Path) -> None:
        """Refuse a secret, or the home apart from the workspace, under its own name or through a link."""
        path = real(named)
        if any(map(is_secret, (*named.parts, *path.parts))):
            raise Refusal("这是存放密钥的文件，我不能读写，同意了也不行。")
        if self._is_private(path):
            raise Refusal("Kairos 的主目录里只有 workspace/ 可以读写，同意了也不行。")

    def name(self, path: Path) -> str:
        """A name that `locate` takes back, and that survives a move of the home."""
        if not path.is_relative_to(self.workspace):
            return str(path)
        relative = path.relative_to(self.workspace).as_posix()
        return f"./{relative}" if relative.startswith(("~", " ")) else relative

    def roots(self) -> list[Path]:
        """The folders that exist and may be touched, outer ones first."""
        usable = [
            each
            for each in self._listed
            if each.is_dir() and not self._is_private(each) and not any(map(is_secret, each.parts))
        ]
        return sorted({self.workspace, *usable})

    def private(self) -> list[Path]:
        """The home, and those parts of it that the owner keeps elsewhere behind a link."""
        links = [each for each in self._home.root.iterdir() if each.is_symlink() and each.exists()]
        return [real(each) for each in (self._home.root, *links) if each != self._home.workspace]

    def secrets(self) -> Iterator[Path]:
        """Every secret under the roots, and every folder that cannot be searched for one."""
        roots = self.roots()
        skipped = {str(each) for each in (*roots, *self.private())}
        pending, seen = [str(each) for each in roots], 0
        while pending:
            folder = pending.pop()
            try:
                entries = list(os.scandir(folder))
            except FileNotFoundError:
                continue
            except OSError:
                yield Path(folder)
                continue
            if (seen := seen + len(entries)) > MOST_ENTRIES:
                raise Refusal(
                    f"可访问的文件超过 {MOST_ENTRIES} 个，来不及遮住其中的密钥，命令没有运行。"
                    "请在 [workspace] folders 里改列小一些的文件夹。"
                )
            for entry in entries:
                if is_secret(entry.name):
                    yield real(Path(entry.path))
                elif entry.is_dir(follow_symlinks=False) and entry.path not in skipped:
                    pending.append(entry.path)

    def _is_private(self, path: Path) -> bool:
        # By identity, not by name: macOS and Windows open one folder under many spellings.
        private = {_identity(each) for each in self.private()}
        workspace = _identity(self.workspace)
        for identity in filter(None, map(_identity, (path, *path.parents))):
            if identity in private:
                return True
            if identity == workspace:
                break
        return False


def real(path: Path) -> Path:
    """Unlike `Path.resolve`, this does not raise on a loop of links."""
    # A loop ends the resolving early, and what follows it may be another link.
    return Path(os.path.realpath(os.path.realpath(path)))


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
