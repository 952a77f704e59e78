"""The deployment files, under the tools that read them."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from risorius.server.settings import Settings

ROOT = Path(__file__).parents[2]


def run(command, **variables):
    environment = {"PATH": os.environ["PATH"], **variables}
    done = subprocess.run(command, shell=True, cwd=ROOT, env=environment, capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
    return done.stdout.decode()


def services(**variables):
    compose = "$(command -v docker-compose || echo docker compose) --env-file /dev/null"
    return json.loads(run(f"{compose} --profile '*' config --format json", **variables))["services"]


@pytest.mark.parametrize(
    "command",
    [
        "hadolint docker/Dockerfile",
        "haproxy -c -f docker/haproxy.cfg",
        "promtool check config docker/prometheus/prometheus.yml",
        "promtool test rules deploy/checks/alerts.test.yml",
    ],
)
def test_the_tool_accepts_its_file(command):
    run(command)


def test_the_manifests_fit_the_kubernetes_schema(tmp_path):
    (tmp_path / "all.yaml").write_text(run("kustomize build deploy/kubernetes"))
    report = run(f"kubernetes-validate --strict {tmp_path}/all.yaml")
    assert report.count("passed") == 5


def test_ports_are_published_on_loopback_unless_asked():
    def open_to_others(**variables):
        ports = [(n, p) for n, own in services(**variables).items() for p in own.get("ports", [])]
        return {name for name, port in ports if port.get("host_ip") != "127.0.0.1"}

    assert open_to_others() == set()
    assert open_to_others(RISORIUS_PUBLISH="0.0.0.0") == {"risorius", "haproxy"}


def test_every_setting_reaches_every_replica():
    names = {f"RISORIUS_{name.upper()}" for name in Settings.model_fields.keys() - {"host", "port"}}
    given = dict.fromkeys(names, "1")
    found = services(**given)
    assert found["risorius"]["environment"] == found["replica"]["environment"] == given
