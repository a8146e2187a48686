"""An authority of our own, a certificate for 127.0.0.1, and one for the client `auditor`."""

import subprocess

from tests.support.real_parts import program


def make_certificates(folder):
    openssl = program("openssl", "apt install openssl")

    def certify(name, *options):
        key = "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-keyout", f"{name}.key"
        command = [openssl, "req", "-x509", "-subj", f"/CN={name}", *key, "-out", f"{name}.crt"]
        subprocess.run([*command, *options], cwd=folder, check=True, capture_output=True)

    signed = "-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"
    certify("ca", "-noenc", "-addext", "keyUsage=keyCertSign")
    certify("server", "-noenc", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
    certify("auditor", "-passout", "pass:key secret", *signed)
    both = (folder / "server.key").read_text() + (folder / "server.crt").read_text()
    (folder / "server.pem").write_text(both)
    return folder
