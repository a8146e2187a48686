"""Where each operator's instructions go. The file names its secrets, and holds none."""

from base64 import b64decode, b64encode
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator
from yarl import URL

from roundproof_schemas.errors import BadInput
from roundproof_schemas.fields import Id, Strict
from roundproof_services.settings_files import is_loopback, load_settings, secret_named

SHORTEST_SECRET_BYTES = 24


class _Proxied(Strict):
    proxy: str | Literal[False] | None = None
    """False keeps an operator off the file's proxy."""
    proxy_credentials: str | None = None
    """`env:NAME` or `file:PATH`, which holds NAME:PASSWORD."""

    @field_validator("proxy", mode="plain")
    @classmethod
    def _is_only_an_address(cls, given: object) -> object:
        if given is False or (isinstance(given, str) and _is_proxy_address(given)):
            return given
        raise ValueError(
            "should be http://HOST:PORT or https://HOST:PORT, with no name or password in it"
        )

    @model_validator(mode="after")
    def _credentials_have_a_proxy(self) -> Self:
        if self.proxy_credentials is not None and not self.proxy:
            raise ValueError("proxy_credentials: needs a proxy beside it")
        return self


class Endpoint(_Proxied):
    url: str
    secrets: Annotated[list[str], Field(min_length=1)]
    """Each is `env:NAME` or `file:PATH`. Requests are signed with all of them."""
    batch: Annotated[int, Field(strict=True, ge=1, le=5000)] = 1
    timeout: Annotated[float, Field(gt=0, le=300)] = 10
    first_retry: Annotated[float, Field(gt=0, le=300)] = 0.5
    park_after: Annotated[float, Field(ge=0)] = 60
    on_reject: Literal["park", "set_aside"] = "park"
    park_after_players: Annotated[int, Field(strict=True, ge=2, le=1000)] = 10
    """When setting aside: this many rejected in a row means that the wallet is broken."""

    @model_validator(mode="before")
    @classmethod
    def _has_no_setting_of_the_file(cls, given: object) -> object:
        if isinstance(given, dict) and "kafka_readers" in given:
            raise ValueError("kafka_readers: belongs at the top of the file, before any section")
        return given

    @field_validator("url")
    @classmethod
    def _is_private_on_the_way(cls, text: str) -> str:
        url = URL(text)
        if not url.host or url.scheme not in ("http", "https") or url.user or url.password:
            raise ValueError("should be an https address, with no name or password in it")
        if url.scheme == "http" and not is_loopback(url.host):
            raise ValueError("should be https, except on loopback")
        return text

    @property
    def is_https(self) -> bool:
        return URL(self.url).scheme == "https"

    @model_validator(mode="after")
    def _shows_no_proxy_its_requests(self) -> Self:
        if self.proxy and not self.is_https:
            raise ValueError("proxy: is only for https, since it could read plain http")
        return self


class _Config(_Proxied):
    operators: Annotated[dict[Id, Endpoint], Field(min_length=1)]
    kafka_readers: list[Id] = Field(default_factory=list)
    """The operators that read the wallet topic themselves, and so need no address."""

    @model_validator(mode="after")
    def _has_one_way_for_each(self) -> Self:
        if both := self.operators.keys() & self.kafka_readers:
            raise ValueError(f"kafka_readers: {min(both)} has an address too")
        return self


@dataclass(frozen=True, slots=True)
class Route:
    """An operator's endpoint, with the secrets that it names and the proxy that applies to it."""

    endpoint: Endpoint
    keys: list[bytes] = field(repr=False)
    proxy: str | None
    proxy_headers: dict[str, str] = field(repr=False)


class Config(NamedTuple):
    routes: dict[str, Route]
    """By operator."""
    kafka_readers: list[str]


def load_config(path: Path) -> Config:
    config = load_settings(path, _Config, [*Endpoint.model_fields, "operators", "kafka_readers"])
    routes = {name: _route(each, config, path.parent) for name, each in config.operators.items()}
    return Config(routes, config.kafka_readers)


def _route(endpoint: Endpoint, config: _Config, folder: Path) -> Route:
    keys = [_key(each, folder) for each in endpoint.secrets]
    # Credentials stay with the proxy that they are written beside.
    way = config if endpoint.proxy is None and endpoint.is_https else endpoint
    return Route(endpoint, keys, way.proxy or None, _proxy_headers(way.proxy_credentials, folder))


def _is_proxy_address(text: str) -> bool:
    with suppress(ValueError):
        url = URL(text)
        is_bare = "@" not in text and url.path_qs in ("", "/")
        return bool(url.scheme in ("http", "https") and url.host and url.port and is_bare)
    return False


def _proxy_headers(reference: str | None, folder: Path) -> dict[str, str]:
    if reference is None:
        return {}
    credentials = secret_named(reference, folder)
    if ":" not in credentials or not credentials.isprintable():
        raise BadInput(f"{reference} should hold NAME:PASSWORD, on one line.")
    return {"Proxy-Authorization": f"Basic {b64encode(credentials.encode()).decode()}"}


def _key(reference: str, folder: Path) -> bytes:
    text = secret_named(reference, folder)
    try:
        key = b64decode(text.removeprefix("whsec_"), validate=True)
    except ValueError:
        key = b""
    if len(key) < SHORTEST_SECRET_BYTES:
        raise BadInput(f"{reference} should hold whsec_ and the base64 of 24 bytes or more.")
    return key
