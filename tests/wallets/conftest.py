import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.real_parts import ROOT


@pytest.fixture
def shell(postgres, postgres_programs, cluster, tmp_path):
    """Runs the manual's commands, as from a checkout."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    path = [str(Path(sys.executable).parent), str(postgres_programs), os.environ["PATH"]]
    env = os.environ | {"PATH": os.pathsep.join(path), "ROUNDPROOF_PREFIX": cluster.prefix}
    env |= {"PGHOST": postgres, "PGPORT": "5432", "PGUSER": "postgres"}

    def shell(commands, status=0):
        how = {"cwd": tmp_path, "env": env, "capture_output": True, "text": True, "timeout": 120}
        done = subprocess.run(["sh", "-ec", commands], **how)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    shell.env = env
    return shell
