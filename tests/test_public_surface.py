"""What users build on, pinned in public_surface.txt. A line may be added, but never taken away.

After adding to the surface: `python -m tests.test_public_surface > tests/public_surface.txt`.
"""

import dataclasses
import inspect
import json
import re
from importlib import import_module
from pathlib import Path
from typing import Literal, get_args, get_origin

import typer
from prometheus_client import REGISTRY
from pydantic import BaseModel

import roundproof
from roundproof import models
from roundproof_cli.main import app
from roundproof_client.connection.cluster import Cluster
from roundproof_client.topics import topic_settings
from roundproof_schemas.json_schemas import schema_files
from roundproof_services import monitoring
from roundproof_services.console.routes import ROUTES
from tests.support.real_parts import ROOT

PINNED = Path(__file__).with_name("public_surface.txt")
PROTOCOLS = ("__init__", "__enter__", "__iter__", "__aenter__", "__aiter__")


def signature(function):
    """Without annotations, whose spelling differs between versions of Python."""
    whole = inspect.signature(function)
    parameters = [
        each.replace(annotation=each.empty)
        for name, each in whole.parameters.items()
        if name != "self" and not name.startswith("_")
    ]
    return re.sub(r" at 0x\w+", "", str(inspect.Signature(parameters)))


def fields_of(kind):
    if issubclass(kind, BaseModel):
        return [name + "?" * (not each.is_required()) for name, each in kind.model_fields.items()]
    if dataclasses.is_dataclass(kind):
        return [each.name for each in dataclasses.fields(kind) if not each.name.startswith("_")]
    return list(getattr(kind, "_fields", ()))


def class_lines(name, kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("roundproof")]
    yield f"{name}({ours[1].__name__})" if issubclass(kind, Exception) and ours[1:] else name
    fields = fields_of(kind)
    yield from (f"{name}.{field}" for field in fields)
    for member in sorted({member for base in ours for member in vars(base)}):
        if member.startswith(("_", "model_")) and (fields or member not in PROTOCOLS):
            continue
        value = getattr(kind, member, None)
        if inspect.isroutine(value) and not inspect.ismethoddescriptor(value):
            yield f"{name}.{member}{signature(value)}"
        elif member not in fields:
            yield f"{name}.{member}"


def python_names():
    for module in roundproof, models:
        for short in sorted(module.__all__):
            name, value = f"{module.__name__}.{short}", getattr(module, short)
            if inspect.isclass(value):
                yield from class_lines(name, value)
            else:
                yield name + (signature(value) if inspect.isfunction(value) else "")


def commands(command=None, name="roundproof"):
    command = command or typer.main.get_command(app)
    yield name, command
    for word, each in sorted(getattr(command, "commands", {}).items()):
        yield from commands(each, f"{name} {word}")


def choices_in(annotation):
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return [choice for inner in get_args(annotation) for choice in choices_in(inner)]


def flags():
    for name, command in commands():
        yield name
        declared = inspect.signature(command.callback).parameters if command.params else {}
        for each in command.params:
            is_option = each.param_type_name == "option"
            words = [name, "/".join(each.opts) if is_option else f"<{each.name}>"]
            words += ["|".join(choices_in(declared[each.name].annotation))]
            words += ["required" * each.required, f"${each.envvar}" if each.envvar else ""]
            yield " ".join(filter(None, words))


def variables():
    return [f"ROUNDPROOF_{name.upper()}" for name in Cluster.model_fields]


def routes():
    yield from (f"console {path}" for path in ROUTES)
    help_text = monitoring._answer("/", None)[2].decode()
    for path in re.findall(r"/\w+", help_text):
        assert monitoring._answer(path, lambda: monitoring.Health([], []))[0] == 200
        yield f"monitoring {path}"


def metrics():
    for path in ROOT.glob("services/roundproof_services/**/*.py"):
        if "prometheus_client" in path.read_text():
            import_module(".".join(path.relative_to(ROOT / "services").with_suffix("").parts))
    return sorted(
        f"{family.name} {family.type}"
        for family in REGISTRY.collect()
        if family.name.startswith("roundproof_")
    )


def kafka_names():
    cluster = Cluster.at("127.0.0.1:9092")
    yield from (f"topic {name}" for name in topic_settings(cluster))
    yield f"group {cluster.group}"
    yield f"transactional id {cluster.transactional_id(0)}"


def schema_properties():
    for file, text in schema_files().items():
        schema = json.loads(text)
        for title, model in {"": schema, **schema.get("$defs", {})}.items():
            for name in model.get("properties", ()):
                optional = "?" * (name not in model.get("required", ()))
                yield f"{file} {title}.{name}{optional}"


def surface():
    sections = {
        "Python (? marks what may be left out)": python_names,
        "Commands": flags,
        "Variables of every Kafka client": variables,
        "Routes": routes,
        "Metrics (a counter is served with _total)": metrics,
        "Kafka": kafka_names,
        "JSON Schemas": schema_properties,
    }
    return "\n\n".join("\n".join([f"# {title}", *lines()]) for title, lines in sections.items())


def test_the_public_surface_is_as_pinned():
    now, pinned = surface().splitlines(), PINNED.read_text().splitlines()
    assert [line for line in pinned if line not in now] == [], "users may depend on these"
    assert now == pinned, "something new is public: if that is meant, pin it"


def test_the_reference_has_every_command_and_python_name():
    page = (ROOT / "docs" / "reference" / "commands-and-api.md").read_text()
    leaves = {name for name, each in commands() if not hasattr(each, "commands")}
    table = page.partition("## Commands")[2].partition("\n## ")[0]
    assert {f"roundproof {name}" for name in re.findall(r"^\| `(.+?)`", table, re.M)} == leaves
    names = [*roundproof.__all__, *models.__all__]
    assert [name for name in names if not re.search(rf"`{name}[`(]", page)] == []


if __name__ == "__main__":
    print(surface())
