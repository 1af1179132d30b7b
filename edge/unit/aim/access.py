"""Who may see the pictures: this machine, or whoever has the token. Never another web site."""

import logging
import os
import secrets
import socket
from collections.abc import Mapping
from ipaddress import ip_address
from urllib.parse import urlsplit

import ifaddr
from aiohttp.http import HttpProcessingError

from edge.errors import InputError

TOKEN_BYTES = 12
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Access:
    """For a server asked to listen on `host`, which turned out to be `address`."""

    advice = "Open the link that lidwatch printed when it started."

    def __init__(self, host: str, address: str) -> None:
        self._address = ip_address(address)
        self.token = None if self._address.is_loopback else secrets.token_urlsafe(TOKEN_BYTES)
        self.names = {"localhost", host.lower()}
        if self.token:
            machine = socket.gethostname().lower()
            self.names |= {machine, f"{machine.split('.')[0]}.local"}

    @property
    def query(self) -> str:
        return f"?token={self.token}" if self.token else ""

    def links(self, port: int) -> list[str]:
        """What to open. A phone can do nothing with 0.0.0.0, so each real address is given."""
        addresses = [self._address]
        if self._address.is_unspecified:
            own = [ip.ip for adapter in ifaddr.get_adapters() for ip in adapter.ips]
            every = [ip_address(ip if isinstance(ip, str) else ip[0]) for ip in own]
            same = [address for address in every if address.version == self._address.version]
            usable = [ip for ip in same if ip.version == 4 or not ip.is_link_local]
            addresses = [address for address in usable if not address.is_loopback] or usable
        hosts = [f"[{address}]" if address.version == 6 else address for address in addresses]
        return [f"http://{host}:{port}/{self.query}" for host in hosts]

    def refusal(self, headers: Mapping[str, str], token: str, is_page: bool) -> str | None:
        """Why a request is refused, if it is. A link on another site may open the page itself."""
        host = headers.get("Host", "")
        if not self._is_own(host):
            return f"This computer does not answer to that name. {self.advice}"
        from_elsewhere = headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none")
        origin = headers.get("Origin")
        if origin not in (None, f"http://{host}") or (from_elsewhere and not is_page):
            return "Requests from other sites are refused."
        if self.token and not secrets.compare_digest(ascii(token), ascii(self.token)):
            return f"The token in this link is missing or out of date. {self.advice}"
        return None

    def _is_own(self, host: str) -> bool:
        """Another site can point its own name at this unit, but it cannot pose as an address.
        The port is free to differ, as it does through an SSH tunnel."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self.names or ip_address(name).is_loopback or bool(self.token)
        except ValueError:
            return False


def is_our_fault(record: logging.LogRecord) -> bool:
    """A garbled request, or a phone that goes out of range, deserves no traceback."""
    _, error, _ = record.exc_info or (None, None, None)
    return not isinstance(error, HttpProcessingError | ConnectionError)


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(address, family=family)
    except (socket.gaierror, UnicodeError) as error:
        raise InputError(f"--host {host}: not an address of this machine") from error
    except OSError as error:
        raise InputError(
            f"cannot listen on {host}, port {port}: {os.strerror(error.errno or 0)}; "
            "choose another --host or --port"
        ) from error
