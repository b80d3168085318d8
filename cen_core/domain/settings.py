"""Every setting: a key in `config.toml`, a `CEN_*` variable, or an argument, in rising order of authority."""

import re
import tomllib
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import platformdirs
import tzlocal
from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsConfigDict, SettingsError

from cen_core.domain.atom import Kind
from cen_core.domain.errors import InputError
from cen_core.domain.inputs import VaultName, explain

OFF = "off"
"""In place of a model's name, it switches that model off."""


class Role(StrEnum):
    """The models. The reranker, with its adapter, is what the manual calls the reader."""

    EMBEDDER = "embedder"
    JUDGE = "judge"
    RERANKER = "reranker"
    ARBITER = "arbiter"
    TAGGER = "tagger"

    @property
    def base(self) -> "Role":
        """The role whose setting names the published model. The arbiter is the judge's, under another adapter."""
        return Role.JUDGE if self is Role.ARBITER else self


PUBLISHED = tuple(role for role in Role if role.base is role)
MODEL_SETTINGS = (*map(str, PUBLISHED), "query_prefix", "document_prefix", "model_device")


def _split(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _absolute(path: Path) -> Path:
    return path.expanduser().absolute()


def _default_home() -> Path:
    return platformdirs.user_data_path("cen-memory", appauthor=False)


def _local_zone() -> ZoneInfo:
    try:
        return tzlocal.get_localzone()
    except (ZoneInfoNotFoundError, ValueError) as error:
        raise InputError("This machine's time zone is unknown. Set `timezone`, as Asia/Shanghai.") from error


Names = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    """How the engine and the server behave. `Settings.load()` also reads `config.toml` in `home`."""

    model_config = SettingsConfigDict(env_prefix="CEN_", env_ignore_empty=True, frozen=True)

    home: Annotated[Path, AfterValidator(_absolute)] = Field(default_factory=_default_home)
    vault: VaultName = "default"
    timezone: ZoneInfo = Field(default_factory=_local_zone)
    journal: Literal["wal", "rollback"] = "wal"
    max_open_vaults: int = Field(64, ge=1)
    database_url: SecretStr | None = None

    master_key: SecretStr | None = None
    master_key_file: Path | None = None
    keyring: bool = False
    device_key: SecretStr | None = None
    sync_folder: Path | None = None
    sync_every: float = Field(60, gt=0)

    embedder: str = "ibm-granite/granite-embedding-107m-multilingual"
    judge: str = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
    reranker: str = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
    tagger: str = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
    query_prefix: str = ""
    document_prefix: str = ""
    model_device: str = "auto"
    model_wait: float = Field(8, ge=0)

    enable_l2: bool = True
    enable_l3: bool = True
    enable_l4: bool = True

    min_confidence: float = Field(0.3, ge=0, le=1)
    strict: bool = False
    mask_secrets: bool = True
    never_store: tuple[str, ...] = ()
    never_store_patterns: tuple[re.Pattern[str], ...] = ()
    keep_days: dict[Kind, PositiveFloat] = {}
    idle_after: float = Field(60, gt=0)
    sleep_every_hours: float = Field(24, ge=0)

    llm_url: str | None = Field(None, pattern=r"^https?://")
    llm_model: str = ""
    llm_key: SecretStr | None = None
    llm_timeout: float = Field(20, gt=0)

    tools: Names = ()
    host: str = "127.0.0.1"
    port: int = Field(8765, ge=1, le=65535)
    token: SecretStr | None = None
    allowed_hosts: Names = ()
    allowed_origins: Names = ()

    @field_validator("embedder", "judge", "reranker", "tagger")
    @classmethod
    def _whole_path(cls, model: str) -> str:
        # The worker that loads it stands in another folder.
        return str(_absolute(Path(model))) if model and Path(model).is_dir() else model

    @property
    def shared_folder(self) -> Path | None:
        """`sync_folder`, where a relative path starts at the data folder."""
        return self.sync_folder and self.home / self.sync_folder.expanduser()

    @property
    def reads(self) -> bool:
        """Whether results and claims are read unasked. Whoever does without the embedder wants no model waited for."""
        return self.is_on(Role.EMBEDDER) and self.is_on(Role.RERANKER)

    def is_on(self, role: Role) -> bool:
        return self.model(role).lower() != OFF and (role is not Role.TAGGER or self.is_on(Role.EMBEDDER))

    def model(self, role: Role) -> str:
        return str(getattr(self, role.base))

    @classmethod
    def load(cls, **overrides: Any) -> "Settings":
        """Return the settings from `config.toml`, the environment and `overrides`; raise InputError if one is wrong."""
        try:
            given = EnvSettingsSource(cls)() | overrides
            home = _absolute(Path(given.get("home") or _default_home()))
            path = home / "config.toml"
            filed = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
            values: dict[str, Any] = {key.lower(): value for key, value in filed.items()} | given | {"home": home}
            return cls(**values)
        except SettingsError as error:
            raise InputError(f"A setting is wrong: {error}. A list or a table is written as JSON.") from None
        except ValidationError as error:
            raise InputError(f"A setting is wrong. {explain(error)}") from None
        except (tomllib.TOMLDecodeError, UnicodeDecodeError, OSError) as error:
            raise InputError(f"{path} cannot be read as TOML in UTF-8: {error}") from error
