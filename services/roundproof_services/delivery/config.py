"""Where each operator's instructions go. The file names its secrets, and holds none."""

from base64 import b64decode
from pathlib import Path
from typing import Annotated

from pydantic import Field, field_validator
from yarl import URL

from roundproof_schemas.errors import BadInput
from roundproof_schemas.fields import Id, Strict
from roundproof_services.settings_files import is_loopback, load_settings, secret_named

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


def load_config(path: Path) -> dict[str, tuple[Endpoint, list[bytes]]]:
    """By operator: its endpoint and its signing keys."""
    config = load_settings(path, _Config, [*Endpoint.model_fields, "operators"])
    return {
        operator: (endpoint, [_key(each, path.parent) for each in endpoint.secrets])
        for operator, endpoint in config.operators.items()
    }


def _key(reference: str, folder: Path) -> bytes:
    text = secret_named(reference, folder)
    try:
        key = b64decode(text.removeprefix("whsec_"), validate=True)
    except ValueError:
        key = b""
    if len(key) < SHORTEST_SECRET_BYTES:
        raise BadInput(f"{reference} should hold whsec_ and the base64 of 24 bytes or more.")
    return key
