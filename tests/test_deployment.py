"""No Docker engine is needed: Compose reads the file, and the program reads its commands."""

import json
import re
import shutil
import subprocess
from typing import get_args

import pytest
from typer.main import get_command

from roundproof_cli.main import app
from roundproof_ledger.kafka.cluster import Cluster
from roundproof_services.alarms import Alarm
from tests.support.real_parts import ROOT, program


@pytest.fixture(scope="module")
def services():
    compose = ["docker", "compose"]
    if (
        not shutil.which("docker")
        or subprocess.run([*compose, "version"], capture_output=True).returncode
    ):
        compose = [program("docker-compose", "install Docker Compose 2, or run .ci/install-tools")]
    command = [*compose, "--profile", "*", "config", "--format", "json"]
    return json.loads(subprocess.check_output(command, cwd=ROOT))["services"]


def every_variable(command):
    for child in getattr(command, "commands", {}).values():
        yield from every_variable(child)
    yield from (parameter.envvar for parameter in command.params)


def test_each_service_runs_a_command_that_the_program_accepts(services, monkeypatch):
    known = {
        *every_variable(get_command(app)),
        *(f"ROUNDPROOF_{n.upper()}" for n in Cluster.model_fields),
    }
    ours = [service for service in services.values() if "build" in service]
    assert len(ours) >= 4
    for service in ours:
        assert {name for name in service["environment"] if "ROUNDPROOF" in name} <= known
        command, arguments = get_command(app), list(service["command"])
        while hasattr(command, "commands"):
            command = command.commands[arguments.pop(0)]
        with monkeypatch.context() as environment:
            for name, value in service["environment"].items():
                environment.setenv(name, value)
            command.make_context("roundproof", arguments)


def test_ports_are_on_loopback_images_are_pinned_and_lasting_services_are_checked(services):
    for service in services.values():
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
        assert re.search(r":\d+\.\d+\.\d+", service["image"])
        assert ("healthcheck" in service) == ("restart" in service)
    dockerfile = (ROOT / "Dockerfile").read_text()
    assert re.search(r"^USER [1-9]", dockerfile, re.M)
    assert all(
        re.search(r":\d+\.\d+\.\d+", line) for line in re.findall("^FROM .*", dockerfile, re.M)
    )


def test_the_alert_rules_pass_promtool_and_the_manual_covers_each():
    promtool = program("promtool", "install Prometheus, or run .ci/install-tools")
    subprocess.run([promtool, "check", "rules", "alerts.yml"], cwd=ROOT / "deploy", check=True)
    subprocess.run([promtool, "test", "rules", "alerts.test.yml"], cwd=ROOT / "deploy", check=True)
    manual = (ROOT / "docs" / "operations.md").read_text()
    alerts = re.findall(r"alert: Roundproof(\w+)", (ROOT / "deploy" / "alerts.yml").read_text())
    assert [name for name in [*alerts, *get_args(Alarm)] if f"`{name}`" not in manual] == []
