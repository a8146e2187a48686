"""Who may look, and at what."""

import hmac
import logging
import re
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
_SENT_BY_BROWSERS = {
    *("accept", "accept-encoding", "accept-language", "authorization"),
    *("connection", "cookie", "host", "user-agent"),
}
_log = logging.getLogger("roundproof.console")

Network = IPv4Network | IPv6Network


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
    proxies: list[Network] = field(default_factory=list)

    @classmethod
    def of(
        cls, host: str, names: list[str], users: Path | None, header: str | None, proxies: list[str]
    ) -> Self:
        if not (users or header or is_loopback(host)):
            raise BadInput(f"On {host} the console needs sign-in: give --users or --proxy-header.")
        networks = _proxy_networks(host, header, proxies)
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
        if locked_out := [name for name, user in listed.items() if not (user.token or header)]:
            advice = "Give each a token, or give --proxy-header."
            if not access.tokens:
                raise BadInput(f"Nobody in {users} could sign in. {advice}")
            _log.warning("These users cannot sign in: %s. %s", ", ".join(locked_out), advice)
        return access

    def allows_host(self, header: str) -> bool:
        """Or a web page elsewhere could point its own name at this address, and read it."""
        name = header[1:].partition("]")[0] if header.startswith("[") else header.partition(":")[0]
        return name.lower() in self.hosts

    def viewer(self, headers: Mapping[str, str], peer: str | None) -> Viewer | None:
        if not self.users and not self.proxy_header:
            return Viewer("local", is_signed_in=False)
        if self.proxy_header and self._is_proxy(peer):
            # A proxy that adds its header to the browser's leaves no way to tell which is its own.
            names = [
                text for key, text in headers.items() if key.lower() == self.proxy_header.lower()
            ]
            if names[1:]:
                return None
            if names and (name := names[0]):
                return self.users.get(name) if self.users else Viewer(name)
        given = _token_in(headers.get("Authorization", ""))
        matches = [
            viewer for token, viewer in self.tokens.items() if hmac.compare_digest(token, given)
        ]
        return matches[0] if matches else None

    def why_not(self, headers: Mapping[str, str], peer: str | None) -> str:
        """The phrase for a visitor whom `viewer` did not know."""
        if not (self.proxy_header and self.proxy_header in headers):
            return "sign_in.token" if self.tokens else "sign_in.through_proxy"
        return "sign_in.not_listed" if self._is_proxy(peer) else "sign_in.not_the_proxy"

    def _is_proxy(self, peer: str | None) -> bool:
        return bool(peer) and any(ip_address(peer or "") in network for network in self.proxies)


def _proxy_networks(host: str, header: str | None, proxies: list[str]) -> list[Network]:
    """A proxy that would be ignored must not pass for one that signs people in."""
    if header is None and proxies:
        raise BadInput("--proxy would be ignored: give --proxy-header, in which it names the user.")
    if header is not None and not re.fullmatch(r"[A-Za-z][\w-]*", header, re.ASCII):
        raise BadInput(f"--proxy-header takes a name such as X-Forwarded-User, not {header!r}.")
    if header and header.lower() in _SENT_BY_BROWSERS:
        raise BadInput(f"Browsers send {header} themselves, so it cannot be --proxy-header.")
    try:
        networks = [ip_network(each, strict=False) for each in proxies or ["127.0.0.1", "::1"]]
    except ValueError as error:
        raise BadInput(f"--proxy takes an address or a network: {error}.") from None
    if header and not any(_can_reach(host, network) for network in networks):
        place = f"at {', '.join(proxies)}" if proxies else "on loopback"
        raise BadInput(
            f"A proxy {place} cannot connect to {host}, so it could sign nobody in. "
            "Give its address in --proxy, and one that it can reach in --listen."
        )
    return networks


def _can_reach(host: str, proxy: Network) -> bool:
    """A connection comes from the family that it goes to, and from loopback only to loopback."""
    if proxy.version != (6 if ":" in host else 4):
        return False
    if is_loopback(host):
        return proxy.overlaps(ip_network("::1" if ":" in host else "127.0.0.0/8"))
    try:
        return ip_address(host).is_unspecified or not proxy.is_loopback
    except ValueError:  # A name, which may stand for any address.
        return True


def _token_in(authorization: str) -> bytes:
    """A bearer token, or the password of Basic, for which a browser shows its own prompt."""
    scheme, _, value = authorization.partition(" ")
    try:
        return b64decode(value).partition(b":")[2] if scheme.lower() == "basic" else value.encode()
    except ValueError:
        return b""
