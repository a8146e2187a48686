"""A real PostgreSQL, and the reference wallet on it."""

import itertools
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import psycopg
import pytest

from roundproof_sandbox.processes import spawn
from tests.support.commands import wait_for
from tests.support.real_parts import ROOT, missing, needs

_databases = (f"wallet{number}" for number in itertools.count(1))


@pytest.fixture(scope="session")
def postgres_programs():
    needs("PostgreSQL")
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
    initdb = found[-1] or missing("PostgreSQL is missing: apt install postgresql")
    return Path(initdb).resolve().parent


@pytest.fixture(scope="session")
def postgres(postgres_programs):
    """The folder of a real PostgreSQL's socket. It listens nowhere else."""
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        how = {"cwd": folder, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:  # It refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            how |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        plainly = ["-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run([postgres_programs / "initdb", "-D", "data", *plainly], check=True, **how)
        settings = ["-D", "data", "-k", folder, "-p", "5432", "-h", "", "-F"]
        server = subprocess.Popen([postgres_programs / "postgres", *settings], **how)
        try:
            ask = [postgres_programs / "pg_isready", "-qh", folder, "-p", "5432", "-U", "postgres"]
            wait_for(lambda: subprocess.run(ask).returncode == 0, "PostgreSQL")
            yield folder
        finally:
            server.send_signal(signal.SIGINT)
            server.wait(30)


@pytest.fixture
def database(postgres):
    server, name = f"host={postgres} port=5432 user=postgres", next(_databases)
    with psycopg.connect(server, dbname="postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server} dbname={name}"


@pytest.fixture
def example(monkeypatch):
    """The reference wallet's `book` module."""
    monkeypatch.syspath_prepend(ROOT / "examples" / "wallet")
    import book

    return book


@pytest.fixture
def book(example, database):
    with closing(example.Book(database)) as book:
        book.create_tables()
        yield book


@pytest.fixture
def start(tmp_path):
    """Starts processes that end with the test. Each has its output in `.log`."""
    numbers = itertools.count(1)
    with ExitStack() as stack:

        def start(*command, env=None):
            log = tmp_path / f"process-{next(numbers)}.log"
            process = stack.enter_context(spawn([*map(str, command)], log, env))
            stack.callback(process.kill)
            process.log = log
            return process

        yield start
