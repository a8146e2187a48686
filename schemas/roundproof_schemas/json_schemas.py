"""JSON Schemas made from the models. `make schemas` writes them to schemas/json."""

import json
import sys
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from roundproof_schemas.entry_models import Entry
from roundproof_schemas.meters import Meter
from roundproof_schemas.parsing import UNSIGNED, signed_adapter
from roundproof_schemas.rules import Rules
from roundproof_schemas.signed.controls import Controls
from roundproof_schemas.wallet import Instruction


def _either_version() -> dict[str, Any]:
    versions = UNSIGNED.json_schema(), signed_adapter().json_schema()
    models = dict(sorted((versions[0]["$defs"] | versions[1]["$defs"]).items()))
    return {"$defs": models, "oneOf": versions[0]["oneOf"] + versions[1]["oneOf"]}


def schema_files() -> dict[str, str]:
    schemas: dict[str, dict[str, Any]] = {
        "event": _either_version(),
        "controls": Controls.model_json_schema(),
        "rules": Rules.model_json_schema(),
        "instruction": Instruction.model_json_schema(),
        "meter": Meter.model_json_schema(),
        "entry": TypeAdapter(Entry).json_schema(),
    }
    # The models fill in `type` for Python callers; on the wire it must be given.
    for model in schemas["event"]["$defs"].values():
        if model["properties"].get("type", {}).pop("default", None):
            model["required"].append("type")
    draft = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        f"{name}.schema.json": json.dumps(draft | schema, indent=2, ensure_ascii=False) + "\n"
        for name, schema in schemas.items()
    }


if __name__ == "__main__":
    for name, text in schema_files().items():
        Path(sys.argv[1], name).write_text(text, encoding="utf-8")
