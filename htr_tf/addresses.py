"""Where the server and the app listen."""

import ipaddress
import socket

from htr_tf.errors import UsageError

LOOPBACK = "127.0.0.1"


def is_loopback(host: str | None) -> bool:
    try:
        return (host or "").lower() == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def listen(host: str, port: int) -> socket.socket:
    """Port 0 takes a free one."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (")[0]
        raise UsageError(f"cannot listen on {host}{f', port {port}' if port else ''}: {cause}") from error
