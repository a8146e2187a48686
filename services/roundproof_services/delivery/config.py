"""Where each operator's instructions go. The file names its secrets, and holds none."""

import os
from base64 import b64decode
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated

from pydantic import Field, ValidationError, field_validator
from yarl import URL

from roundproof_ledger.text_files import read_small, read_toml
from roundproof_schemas.complaints import about_field, most_telling
from roundproof_schemas.errors import BadInput
from roundproof_schemas.fields import Id, Strict

SHORTEST_SECRET_BYTES = 24


class Endpoint(Strict):
    url: str
    secrets: Annotated[list[str], Field(min_length=1)]
    """Each is `env:NAME` or `file:PATH`. Requests are signed with all of them."""
    batch: Annotated[int, Field(strict=True, ge=1, le=5000)] = 1
    timeout: Annotated[float, Field(gt=0, le=300)] = 10
    first_retry: Annotated[float, Field(gt=0, le=300)] = 0.5
    park_after: Annotated[float, Field(ge=0)] = 60

    @field_validator("url")
    @classmethod
    def _is_private_on_the_way(cls, text: str) -> str:
        url = URL(text)
        if not url.host or url.scheme not in ("http", "https") or url.user or url.password:
            raise ValueError("should be an https address, with no name or password in it")
        if url.scheme == "http" and not is_loopback(url.host):
            raise ValueError("should be https, except on loopback")
        return text


class _Config(Strict):
    operators: Annotated[dict[Id, Endpoint], Field(min_length=1)]


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def load_config(path: Path) -> dict[str, tuple[Endpoint, list[bytes]]]:
    """By operator: its endpoint and its signing keys."""
    try:
        config = _Config.model_validate(read_toml(path))
    except ValidationError as error:
        first = most_telling(error.errors(include_url=False))
        if "secrets" in first["loc"] and first["type"] != "missing":
            raise BadInput(f'{path}: secrets should be a list such as ["env:NAME"].') from None
        cause = about_field(first, first["loc"], [*Endpoint.model_fields, "operators"])
        raise BadInput(f"{path}: {str(cause).rstrip('?')}.") from None
    return {
        operator: (endpoint, [_key(each, operator, path.parent) for each in endpoint.secrets])
        for operator, endpoint in config.operators.items()
    }


def _key(reference: str, operator: str, folder: Path) -> bytes:
    kind, _, name = reference.partition(":")
    if kind not in ("env", "file"):
        raise BadInput(f"A secret of {operator} should be named as env:NAME or file:PATH.")
    text = os.environ.get(name, "") if kind == "env" else read_small(folder / name, 4096)
    try:
        key = b64decode(text.strip().removeprefix("whsec_"), validate=True)
    except ValueError:
        key = b""
    if len(key) < SHORTEST_SECRET_BYTES:
        raise BadInput(f"{reference} should hold whsec_ and the base64 of 24 bytes or more.")
    return key
