"""The home folder and the settings."""

import hashlib
import os
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

import tzlocal
from dotenv.parser import parse_stream
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import (
    BaseSettings,
    DotEnvSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from kairos.errors import Refusal
from kairos.files import roll_back, sweep

PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")


@dataclass(frozen=True)
class _Place:
    name: str

    def __get__(self, home: "Home", _: type) -> Path:
        return home.root / self.name


@dataclass(frozen=True)
class Home:
    """The one folder that holds everything an owner has stored."""

    root: Path

    settings = _Place("kairos.toml")
    env = _Place(".env")
    database = _Place("kairos.db")
    lock = _Place("kairos.lock")  # Held by the one process that runs the workers.
    archive = _Place("archive")
    memory = _Place("memory")
    workspace = _Place("workspace")
    logs = _Place("logs")
    models = _Place("models")  # They can be had again, so no backup holds them.
    secrets = _Place("secrets")  # Logins and tokens that Kairos obtained itself.
    old_settings = _Place("secrets/.old-settings")  # Both files as they were, while they are being saved.
    backups = _Place("backups")
    unfinished_restore = _Place("backups/restoring")  # Names the backup, while the home lacks its data.
    spool = _Place("spool")  # Files on their way in or out, one subfolder per use.
    daemon_lock = _Place("spool/daemon.lock")

    @classmethod
    def find(cls, given: Path | str | None = None) -> Self:
        here = Path()
        is_home = (here / "memory").is_dir() and (here / "archive").is_dir()
        chosen = given or os.environ.get("KAIROS_HOME") or (here if is_home else "~/Kairos")
        return cls(Path(chosen).expanduser().resolve())

    def create(self) -> Self:
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            for folder in (self.archive, self.memory, self.workspace, self.logs):
                # The archive may be a link to a drive that is not plugged in.
                if not (folder == self.archive and folder.is_symlink()):
                    folder.mkdir(exist_ok=True)
            self.secrets.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise Refusal(f"建不了主目录 {self.root}（{error.strerror}）。用 --home 换一个位置。") from error
        for folder in (self.root, self.secrets, self.spool, self.backups):
            sweep(folder)
        return self

    def proxy_variables(self) -> dict[str, str]:
        """Those in `.env`."""
        with suppress(OSError, UnicodeError), self.env.open(encoding="utf-8-sig") as file:
            lines = ((str(each.key), each.value) for each in parse_stream(file))
            return {name: value for name, value in lines if value and name.upper() in PROXY_VARIABLES}
        return {}  # Loading the settings names what is wrong with the file.

    def outgoing(self, key: str) -> Path:
        """The folder for the files that one request sends. A replay of `key` gets the same one."""
        return self.spool / "out" / hashlib.sha256(key.encode()).hexdigest()[:24]


def _web_address(text: str) -> str:
    if text and not text.lower().startswith(("http://", "https://")):
        raise ValueError("要以 http:// 或 https:// 开头")
    return text.rstrip("/")


def _zone_name(text: str) -> str:
    try:
        return ZoneInfo(text).key if text else ""
    except (KeyError, ValueError, OSError):
        raise ValueError("不是有效的时区，写法如 Asia/Shanghai") from None


def _header_value(secret: SecretStr) -> SecretStr:
    text = secret.get_secret_value().strip()
    if not (text.isascii() and text.isprintable()):
        raise ValueError("含有中文或全角字符，请重新复制")
    return SecretStr(text)


Address = Annotated[str, AfterValidator(_web_address)]
Key = Annotated[SecretStr, AfterValidator(_header_value)]
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        str_strip_whitespace=True,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )


class ModelSettings(Section):
    provider: Annotated[str, AnyCase] = ""
    """A preset, which supplies `base_url` and a default `name`."""
    base_url: Address = ""
    """Any OpenAI-compatible endpoint, exactly as its vendor gives it."""
    api_key: Key = SecretStr("")
    """Best kept in `.env`."""
    name: str = ""
    """The model's name at that endpoint."""
    context_tokens: int = Field(128_000, ge=1000)
    """The model's context size; 4096 by default for Ollama. The conversation is compacted at 80% of it."""
    extra_body: dict[str, Any] = {}
    """Extra fields for every request, such as a vendor's thinking switch."""
    timeout: float = Field(120, gt=0)
    """Seconds to wait for one answer."""


class ArchiveSettings(Section):
    workers: int = Field(4, ge=1, le=32)
    """How many images are filed at once."""


class MemorySettings(Section):
    quiet_seconds: float = Field(90, gt=0)
    """Extraction runs once the conversation has been quiet this long."""
    episode_days: int = Field(20, ge=1)
    """How long episode files are kept. Older episodes stay searchable."""


class ChatSettings(Section):
    max_messages: int = Field(100, ge=4)
    """The conversation is compacted when it holds this many messages."""
    max_characters: int = Field(400_000, ge=1000)
    """The conversation is compacted when it holds this many characters."""


class SearchSettings(Section):
    enabled: bool = True
    """Whether the model may search the web."""
    provider: Annotated[Literal["", "bocha", "tavily", "searxng", "deepseek", "kimi", "zhipu"], AnyCase] = ""
    """`bocha`, `tavily`, `searxng`, `deepseek`, `kimi` or `zhipu`. By default, the chat provider's search."""
    base_url: Address = ""
    """The service's address, if not its usual one. SearXNG needs it."""
    api_key: Key = SecretStr("")
    """Best kept in `.env`."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not self.provider:
            missing = "provider" if self.base_url or self.api_key else ""
        elif self.provider == "searxng":
            missing = "" if self.base_url else "base_url"
        else:
            missing = "" if self.api_key else "api_key"
        if missing and self.enabled:
            raise ValueError(f"缺少 {missing}")
        return self


class WeatherSettings(Section):
    city: str = ""
    """The owner's city. By default, where the memory says that they live."""
    geocoding_url: Address = "https://geocoding-api.open-meteo.com"
    """Where place names are looked up."""
    forecast_url: Address = "https://api.open-meteo.com"
    """Where forecasts come from."""


class IlinkSettings(Section):
    base_url: Address = "https://ilinkai.weixin.qq.com"
    """Where login starts."""
    cdn_url: Address = "https://novac2c.cdn.weixin.qq.com/c2c"
    """Where images and files travel."""
    send_interval: float = Field(2.0, ge=0)
    """Seconds between two sends. WeChat blocks a bot that sends in bursts."""
    channel_version: str = "2.4.9"
    """The version of Tencent's own client whose protocol Kairos speaks."""


class WechatySettings(Section):
    endpoint: str = "127.0.0.1:8788"
    """The gateway's `host:port`."""
    token: Key = SecretStr("")
    """The gateway's token."""
    owner: str = ""
    """The contact id to obey. When empty, Kairos shows a pairing code."""


class PushSettings(Section):
    url: SecretStr = SecretStr("")
    """The second route: an Apprise URL, or several with spaces between. Best kept in `.env`."""


class BackupSettings(Section):
    folder: str = ""
    """Where Kairos backs up daily: a folder on another disk, or one that is synced elsewhere."""


class WebSettings(Section):
    host: str = "127.0.0.1"
    """The address that the page binds to."""
    port: int = Field(8642, ge=0, le=65535)
    """The page's port; 0 takes any free one."""
    names: list[str] = []
    """Other host names under which the page may be opened, such as one on a private network."""


class WorkspaceSettings(Section):
    folders: list[Path] = []
    """Folders besides `workspace/` that the agent may read and, once approved, change."""


class McpServer(Section):
    command: str
    """The program that serves MCP on its standard input and output."""
    args: list[str] = []
    """Its arguments."""
    env: dict[str, SecretStr] = {}
    """Variables for it; it inherits no secret from Kairos."""
    trusted: bool = False
    """Whether its tools run without approval."""


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="KAIROS_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
    )

    timezone: Annotated[str, AfterValidator(_zone_name)] = ""
    """The owner's time zone. By default the machine's, or `Asia/Shanghai` on a machine that keeps UTC."""
    channel: Annotated[Literal["ilink", "wechaty"], AnyCase] = "ilink"
    """The way into WeChat: `ilink` or `wechaty`."""
    model: ModelSettings = ModelSettings()
    """The conversation model."""
    vision: ModelSettings = ModelSettings()
    """The model that looks at images. Without it, the conversation model reads their OCR text."""
    review: ModelSettings = ModelSettings()
    """The model that checks work which changed files."""
    embedding: ModelSettings = ModelSettings()
    """The model that adds meaning to search and recall."""
    archive: ArchiveSettings = ArchiveSettings()
    memory: MemorySettings = MemorySettings()
    chat: ChatSettings = ChatSettings()
    search: SearchSettings = SearchSettings()
    weather: WeatherSettings = WeatherSettings()
    ilink: IlinkSettings = IlinkSettings()
    wechaty: WechatySettings = WechatySettings()
    push: PushSettings = PushSettings()
    backup: BackupSettings = BackupSettings()
    web: WebSettings = WebSettings()
    workspace: WorkspaceSettings = WorkspaceSettings()
    mcp: dict[str, McpServer] = {}
    """MCP servers by name."""

    @property
    def zone(self) -> ZoneInfo:
        if self.timezone:
            return ZoneInfo(self.timezone)
        # Servers keep UTC wherever their owners live. Only a zone with no history has an offset for no date.
        machine = tzlocal.get_localzone()
        return ZoneInfo("Asia/Shanghai") if machine.utcoffset(None) == timedelta(0) else machine

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        # `.env` is shared with other programs, so names that are not ours are no error there.
        assert isinstance(dotenv_settings, DotEnvSettingsSource)
        dotenv_settings.dotenv_filtering = "only_existing"
        return env_settings, dotenv_settings, init_settings


_CAUSES = {
    "extra_forbidden": "没有这个设置项，请检查拼写，以及它写在哪个 [段落] 下面",
    "missing": "这一项不能少",
    "literal_error": "只能是 {expected}",
    "greater_than": "要大于 {gt:g}",
    "greater_than_equal": "不能小于 {ge:g}",
    "less_than_equal": "不能大于 {le:g}",
    "int": "要写成整数",
    "float": "要写成数字",
    "bool": "要写成 true 或 false",
    "string": "要写成带引号的文字",
    "path": "要写成带引号的路径",
    "list": '要写成列表，如 ["a", "b"]',
    "dict": "要写成一个 [段落]，下面一行一项",
    "model": "要写成一个 [段落]，下面一行一项",
}
"""By pydantic's name for the error, or by that name's first word."""


def load_settings(home: Home) -> Settings:
    """The environment beats `.env`, which beats `kairos.toml`."""
    try:
        roll_back(home.old_settings)
        written = tomllib.loads(home.settings.read_text("utf-8-sig")) if home.settings.exists() else {}
        # Such a name would be taken for one of the library's own options.
        if reserved := [name for name in written if name.startswith("_")]:
            raise Refusal(f"设置有误：\n- {reserved[0]}：{_CAUSES['extra_forbidden']}")
        _check_lines(home.env)
        return Settings(_env_file=home.env, _env_file_encoding="utf-8-sig", **written)
    except OSError as error:
        raise Refusal(f"读不了 {error.filename}（{error.strerror}）。请检查它的权限。") from None
    except UnicodeDecodeError:
        raise Refusal(f"{home.root} 里的 kairos.toml 或 .env 不是 UTF-8 编码，请另存为 UTF-8。") from None
    except tomllib.TOMLDecodeError as error:
        cause = re.sub(r"(.*) \(at line (\d+), column \d+\)", r"第 \2 行（\1）", str(error))
        rules = "文字要加引号，引号、等号和空格用半角，路径里的 \\ 写成 /，同一项只写一次。"
        raise Refusal(f"{home.settings} 格式有误：{cause}。{rules}") from None
    except ValidationError as error:
        raise Refusal("设置有误：\n" + "\n".join(map(_describe, error.errors()))) from None
    except SettingsError as error:
        section = "".join(re.findall(r'field "(\w+)"', str(error))[:1]).upper()
        forms = """写法如 KAIROS_MODEL__NAME=a，列表如 KAIROS_WEB__NAMES='["a"]'。"""
        raise Refusal(f".env 或环境里 KAIROS_{section} 开头的变量有误。{forms}") from None


def _check_lines(env: Path) -> None:
    """The library skips a line that it cannot place. Lines hold keys, so only the number is told."""
    if not env.is_file():
        return
    with env.open(encoding="utf-8-sig") as file:
        lines = list(parse_stream(file))
    for line in lines:
        text = line.original.string
        if not (start := re.match(r"(?i)(\s*)(?:export\s+)?KAIROS_(\w*)", text)):
            continue
        section, key = start[2].lower().partition("__")[0], line.key or ""
        if line.value is None or not key.isascii() or section not in (*Settings.model_fields, "home"):
            number = line.original.line + start[1].count("\n")
            form = "写法如 KAIROS_MODEL__API_KEY=密钥：MODEL 后面是两个下划线，等号用半角，引号要成对。"
            raise Refusal(f"{env} 第 {number} 行不是一项设置。{form}")


def _describe(problem: Mapping[str, Any]) -> str:
    known = _CAUSES.get(problem["type"]) or _CAUSES.get(problem["type"].partition("_")[0])
    cause = known.format_map(problem.get("ctx", {})).replace("' or '", "' 或 '") if known else problem["msg"]
    return f"- {'.'.join(map(str, problem['loc']))}：{cause.removeprefix('Value error, ')}"
