"""The OpenAPI document, made from the routes. `make schemas` writes it to schemas/openapi.json."""

import json
import re
import sys
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from roundproof_services.console.api.endpoints import ENDPOINTS, PREFIX, Endpoint
from roundproof_services.console.api.models import STATUS_OF, Problem, TickerEvent
from roundproof_services.console.visit import Download, TickerStream

PATH = f"{PREFIX}/openapi.json"
Json = dict[str, Any]

_SCHEMAS = "#/components/schemas/"
_EVIDENCE = {
    "description": "As docs/reference/evidence-format.md gives it. It is as of the entry `last`.",
    "type": "object",
    "required": ["format", "v", "pit", "round", "player", "last", "checkpoint", "rules", "entries"],
    "properties": {"format": {"const": "roundproof-evidence"}, "last": {"type": "integer"}},
}
_LAST_EVENT_ID = {
    "name": "Last-Event-ID",
    "in": "header",
    "description": "If that event is still the latest, it is not sent again.",
    "schema": {"type": "string"},
}


@cache
def document() -> str:
    paths: Json = {}
    for each in ENDPOINTS:
        paths.setdefault(PREFIX + each.path, {})[each.method.lower()] = _operation(each)
    responses = _responses(_as_json({"type": "object"}))
    paths[PATH] = {
        "get": {"operationId": "get_openapi", "summary": "This document.", "responses": responses}
    }
    codes = ", ".join(f"`{code}` ({status})" for code, status in STATUS_OF.items())
    problem = {"description": f"One of {codes}.", "content": _as_json(_reference(Problem))}
    whole = {
        "openapi": "3.1.0",
        "info": {"title": "Roundproof", "version": "1"},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "responses": {"Problem": problem},
            "schemas": _schemas(),
        },
    }
    return json.dumps(whole, indent=2, ensure_ascii=False) + "\n"


def _operation(endpoint: Endpoint) -> Json:
    parameters: list[Json] = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in re.findall(r"{(\w+)}", endpoint.path)
    ]
    function = endpoint.operation
    operation: Json = {
        "operationId": function.__name__,
        "summary": function.__doc__,
        "parameters": parameters,
    }
    if endpoint.method == "POST":
        operation["requestBody"] = {
            "required": True,
            "content": _as_json(_reference(endpoint.takes)),
        }
    else:
        fields = endpoint.takes.model_json_schema()["properties"]
        parameters += [
            {"name": name, "in": "query", "schema": each} for name, each in fields.items()
        ]
    if endpoint.gives is TickerStream:
        parameters.append(_LAST_EVENT_ID)
        stream = {"schema": {"type": "string"}, "x-event-data": _reference(TickerEvent)}
        return operation | {"responses": _responses({"text/event-stream": stream})}
    schema = _EVIDENCE if endpoint.gives is Download else _reference(endpoint.gives)
    return operation | {"responses": _responses(_as_json(schema))}


def _responses(content: Json) -> Json:
    problem = {"$ref": "#/components/responses/Problem"}
    return {
        "200": {"description": "The answer.", "content": content},
        "4XX": problem,
        "5XX": problem,
    }


def _schemas() -> Json:
    bodies = [each.takes for each in ENDPOINTS if each.method == "POST"]
    answers = [each.gives for each in ENDPOINTS if issubclass(each.gives, BaseModel)]
    models: list[type[BaseModel]] = [*bodies, *answers, TickerEvent, Problem]
    _, found = models_json_schema(
        [(model, "validation") for model in models],
        ref_template=_SCHEMAS + "{model}",
    )
    schemas: Json = found["$defs"]
    return schemas


def _reference(model: type) -> Json:
    return {"$ref": _SCHEMAS + model.__name__}


def _as_json(schema: Json) -> Json:
    return {"application/json": {"schema": schema}}


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(document(), encoding="utf-8")
