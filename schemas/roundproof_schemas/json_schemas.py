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
from roundproof_schemas.signed.controls import LARGEST_SIGNED_INTEGER, Controls
from roundproof_schemas.signed.events import SIGNED_MODELS
from roundproof_schemas.signed.signatures import MAX_SIGNATURES
from roundproof_schemas.views import PitView, RoundView
from roundproof_schemas.wallet import Instruction

Schema = dict[str, Any]

_SIGNED_VALUE = {"$ref": "#/$defs/SignedValue"}


def _events() -> Schema:
    """Release 1's definitions may never refuse more, so only version 2's are narrowed."""
    first, second = UNSIGNED.json_schema(), signed_adapter().json_schema()
    models = first["$defs"] | second["$defs"]
    # The models fill in `type` for Python callers; on the wire it must be given.
    for model in models.values():
        if model["properties"].get("type", {}).pop("default", None):
            model["required"].append("type")
    for model in SIGNED_MODELS.values():
        fields = models[model.__name__]["properties"]
        fields["signatures"] |= {"minItems": 1, "maxItems": MAX_SIGNATURES}
        _unless_null(fields["meta"])["additionalProperties"] = _SIGNED_VALUE
    _narrow_controls(models["Controls"])
    models["SignedValue"] = {
        "description": "Any JSON in which every number is an integer that a double holds exactly.",
        "type": ["array", "boolean", "integer", "null", "object", "string"],
        "minimum": -LARGEST_SIGNED_INTEGER,
        "maximum": LARGEST_SIGNED_INTEGER,
        "items": _SIGNED_VALUE,
        "additionalProperties": _SIGNED_VALUE,
    }
    return {"$defs": dict(sorted(models.items())), "oneOf": first["oneOf"] + second["oneOf"]}


def _narrow_controls(controls: Schema) -> Schema:
    """Adds what pydantic cannot see, since the model checks it in Python."""
    fields = controls["properties"]
    fields["officers"] |= {"minItems": 2, "maxItems": 100, "uniqueItems": True}
    by_table, by_currency = _unless_null(fields["table_keys"]), _unless_null(fields["hold_from"])
    for keys in by_table["patternProperties"].values():
        keys |= {"minItems": 1, "maxItems": 4, "uniqueItems": True}
    by_table["additionalProperties"] = by_currency["additionalProperties"] = False
    by_currency["propertyNames"] = {"pattern": "^[^a-z]*$"}
    return controls


def _unless_null(optional: Schema) -> Schema:
    schema: Schema = optional["anyOf"][0]
    return schema


def schema_files() -> dict[str, str]:
    schemas: dict[str, Schema] = {
        "event": _events(),
        "controls": _narrow_controls(Controls.model_json_schema()),
        "rules": Rules.model_json_schema(),
        "instruction": Instruction.model_json_schema(),
        "round-view": RoundView.model_json_schema(),
        "pit-view": PitView.model_json_schema(),
        "meter": Meter.model_json_schema(),
        "entry": TypeAdapter(Entry).json_schema(),
    }
    draft = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        f"{name}.schema.json": json.dumps(draft | schema, indent=2, ensure_ascii=False) + "\n"
        for name, schema in schemas.items()
    }


if __name__ == "__main__":
    for name, text in schema_files().items():
        Path(sys.argv[1], name).write_text(text, encoding="utf-8")
