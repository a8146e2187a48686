"""TOML settings, which name their secrets and hold none."""

import os
from ipaddress import ip_address
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from roundproof_ledger.files.text import read_small
from roundproof_ledger.files.toml import read_toml
from roundproof_schemas.errors import BadInput
from roundproof_schemas.validation_errors import about_field, most_telling

Model = TypeVar("Model", bound=BaseModel)


def load_settings(path: Path, model: type[Model], known: list[str]) -> Model:
    try:
        return model.model_validate(read_toml(path))
    except ValidationError as error:
        first = most_telling(error.errors(include_url=False))
        if {"secrets", "token", "proxy_credentials"} & set(first["loc"]):
            first["input"] = "not shown"  # It may be the secret itself.
        cause = about_field(first, first["loc"], known)
        raise BadInput(f"{path}: {str(cause).rstrip('?')}.") from None


def secret_named(reference: str, folder: Path) -> str:
    kind, _, name = reference.partition(":")
    if kind not in ("env", "file"):
        raise BadInput(
            "A secret is named in the file, as env:NAME or file:PATH, not written there."
        )
    return (os.environ.get(name, "") if kind == "env" else read_small(folder / name, 4096)).strip()


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
