"""Who may look, and at what."""

import hmac
from base64 import b64decode
from collections.abc import Mapping
from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field

from roundproof_schemas.errors import BadInput
from roundproof_schemas.fields import Id, Strict
from roundproof_services.settings_files import is_loopback, load_settings, secret_named

SHORTEST_TOKEN = 20
_LOOPBACK_NAMES = {"localhost", "127.0.0.1", "::1"}


class _User(Strict):
    token: str | None = None
    operator: Id | None = None


class _Users(Strict):
    users: Annotated[dict[Id, _User], Field(min_length=1)]


@dataclass(frozen=True, slots=True)
class Viewer:
    name: str
    operator: str | None = None
    """If given, the only one whose players this viewer sees."""
    player: str | None = None
    """Only for the holder of a round link."""
    is_signed_in: bool = True


@dataclass(frozen=True, slots=True)
class Access:
    hosts: set[str]
    users: dict[str, Viewer] = field(default_factory=dict)
    tokens: dict[bytes, Viewer] = field(default_factory=dict)
    proxy_header: str | None = None
    proxies: list[IPv4Network | IPv6Network] = field(default_factory=list)

    @classmethod
    def of(
        cls, host: str, names: list[str], users: Path | None, header: str | None, proxies: list[str]
    ) -> Self:
        if not (users or header or is_loopback(host)):
            raise BadInput(f"On {host} the console needs sign-in: give --users or --proxy-header.")
        try:
            networks = [ip_network(each, strict=False) for each in proxies or ["127.0.0.1", "::1"]]
        except ValueError as error:
            raise BadInput(f"--proxy takes an address or a network: {error}.") from None
        hosts = _LOOPBACK_NAMES | {name.lower() for name in (host, *names)}
        access = cls(hosts, proxy_header=header, proxies=networks)
        listed = load_settings(users, _Users, ["users", *_User.model_fields]).users if users else {}
        for name, user in listed.items():
            access.users[name] = Viewer(name, user.operator)
            if user.token and users:
                token = secret_named(user.token, users.parent).encode()
                if len(token) < SHORTEST_TOKEN or token in access.tokens:
                    raise BadInput(f"{name} needs a token of their own, of 20 characters or more.")
                access.tokens[token] = access.users[name]
        return access

    def allows_host(self, header: str) -> bool:
        """Or a web page elsewhere could point its own name at this address, and read it."""
        name = header[1:].partition("]")[0] if header.startswith("[") else header.partition(":")[0]
        return name.lower() in self.hosts

    def viewer(self, headers: Mapping[str, str], peer: str | None) -> Viewer | None:
        if not self.users and not self.proxy_header:
            return Viewer("local", is_signed_in=False)
        if self.proxy_header and (name := headers.get(self.proxy_header)) and self._is_proxy(peer):
            return self.users.get(name) if self.users else Viewer(name)
        given = _token_in(headers.get("Authorization", ""))
        matches = [
            viewer for token, viewer in self.tokens.items() if hmac.compare_digest(token, given)
        ]
        return matches[0] if matches else None

    def _is_proxy(self, peer: str | None) -> bool:
        return bool(peer) and any(ip_address(peer or "") in network for network in self.proxies)


def _token_in(authorization: str) -> bytes:
    """A bearer token, or the password of Basic, for which a browser shows its own prompt."""
    scheme, _, value = authorization.partition(" ")
    try:
        return b64decode(value).partition(b":")[2] if scheme.lower() == "basic" else value.encode()
    except ValueError:
        return b""
