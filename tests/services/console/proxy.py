"""nginx in front of a console: it ends TLS, asks for a password, and names the user."""

import re
import socket
from contextlib import contextmanager

from roundproof_sandbox.processes import spawn, stop
from tests.support.certificates import make_certificates
from tests.support.commands import wait_for
from tests.support.real_parts import ROOT, program

PASSWORD = "a password"


@contextmanager
def signing_in(site, folder, *users):
    """It runs the manual's settings, with this machine's ports and files."""
    nginx = program("nginx", "apt install nginx")
    make_certificates(folder)
    (folder / "passwords").write_text("".join(f"{name}:{{PLAIN}}{PASSWORD}\n" for name in users))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    manual = (ROOT / "docs/auditors/console-access.md").read_text()
    server = re.search(r"```nginx\n(.*?)```", manual, re.S)[1].replace("/etc/nginx", str(folder))
    server = server.replace("listen 443", f"listen 127.0.0.1:{port}")
    server = server.replace("http://127.0.0.1:8080", site.url)
    kinds = "client_body", "proxy", "fastcgi", "scgi", "uwsgi"
    paths = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}\n"
        f"http {{ access_log off; {paths}\n{server} }}"
    )
    process = spawn([nginx, "-e", "stderr", "-c", str(folder / "nginx.conf")], folder / "nginx.log")
    try:
        wait_for((folder / "pid").exists, folder / "nginx.log")
        yield f"https://127.0.0.1:{port}"
    finally:
        stop(process)
