"""The operator's settings, from flags and from `RISORIUS_*` variables."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from risorius.cpus import usable_cpus
from risorius.decode import MAX_PIXELS
from risorius.errors import BadOption
from risorius.options import MAX_FACES

Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Settings(BaseSettings):
    """Where a limit is `None`, the service works it out."""

    model_config = SettingsConfigDict(env_prefix="RISORIUS_", env_ignore_empty=True, frozen=True)

    host: str = Field("127.0.0.1", min_length=1)
    port: int = Field(8000, ge=0, le=65535)
    workers: PositiveInt = Field(default_factory=usable_cpus)
    model: Path | None = None
    api_keys: Annotated[tuple[SecretStr, ...], NoDecode] = ()
    allow_origins: Annotated[tuple[str, ...], NoDecode] = ()
    forbid_affect: bool = False
    max_streams: PositiveInt | None = None
    max_requests: PositiveInt | None = None
    max_buffered_bytes: PositiveInt | None = None
    max_frame_bytes: PositiveInt = 64 * 2**20
    max_pixels: PositiveInt = MAX_PIXELS
    max_faces: int = Field(MAX_FACES, ge=1, le=MAX_FACES)
    idle_timeout_s: Seconds = 60.0
    worker_timeout_s: Seconds = 15.0
    drain_timeout_s: Seconds = 10.0
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["auto", "json", "text"] = "auto"

    @field_validator("api_keys", "allow_origins", mode="before")
    @classmethod
    def _split_commas(cls, value: str | list[str] | tuple[str, ...]) -> list[str]:
        text = value if isinstance(value, str) else ",".join(value)
        parts = [part.strip() for part in text.split(",") if part.strip()]
        if text and not parts:  # Such as "$KEY_A,$KEY_B" with neither set: do not run open.
            raise ValueError("the list is empty")
        return parts

    @field_validator("allow_origins")
    @classmethod
    def _as_browsers_send(cls, origins: tuple[str, ...]) -> tuple[str, ...]:
        origins = tuple(origin.lower().removesuffix("/") for origin in origins)
        for origin in origins:
            if not re.fullmatch(r"\*|null|[a-z][a-z0-9+.-]*://[^/*\s]+", origin):
                raise ValueError(f"expected an origin such as https://lab.example, got {origin!r}")
        return tuple(re.sub(r"^(http://.+):80$|^(https://.+):443$", r"\1\2", o) for o in origins)

    @field_validator("log_level", "log_format", mode="before")
    @classmethod
    def _in_any_case(cls, value: str) -> str:
        return value.lower()

    @classmethod
    def load(cls, flags: dict[str, Any]) -> Self:
        """`flags` that are not `None` win over the environment."""
        try:
            return cls(**{name: value for name, value in flags.items() if value is not None})
        except ValidationError as error:
            raise BadOption("; ".join(map(_explain, error.errors()))) from None


def _explain(fault: Any) -> str:
    name = fault["loc"][0]
    cause = fault.get("ctx", {}).get("error") or f"{fault['msg']}, got {fault['input']!r}"
    return f"{name} (RISORIUS_{name.upper()}): {cause}"
