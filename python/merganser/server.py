"""Serving a cluster to clients that speak PostgreSQL's protocol."""

import os
import secrets
import signal
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from typing import Any

from merganser.engine import ServerOptions
from merganser.errors import UsageError
from merganser.starting import Setting, make_options, start_engine

POLL_SECONDS = 0.1

File = str | os.PathLike[str] | None


def serve(
    port: int,
    *,
    host: str = "127.0.0.1",
    users: File = None,
    tls_cert: File = None,
    tls_key: File = None,
    insecure: bool = False,
    adaptive: bool = False,
    segments: int | None = None,
    threads: int | None = None,
    data: File = None,
    ray: bool | Mapping[str, Any] = False,
    **settings: Setting,
) -> None:
    """Does what `merganser --serve` does, until SIGTERM or Ctrl-C. The arguments from `adaptive` on are `connect`'s.

    On Ray, the loss of an actor ends all sessions. The server then starts again at the same address.
    """
    if not (isinstance(port, int) and 0 <= port < 1 << 16):
        raise UsageError(f"port must be a whole number from 0 to 65535, not {port!r}")
    given_password = os.environ.get("MERGANSER_PASSWORD")
    users_file, certificate, key = (
        "" if file is None else os.path.abspath(file) for file in (users, tls_cert, tls_key)
    )
    options = ServerOptions(host, port, users_file, given_password or secrets.token_hex(12), certificate, key, insecure)
    notice = "" if users_file or given_password else f"the password of the user merganser is {options.password}\n"
    cluster = make_options(adaptive, segments, threads, data, settings)
    with closing(start_engine(cluster, ray, coordinates_here=True)) as engine:
        with _sigterm_as_interrupt(), suppress(KeyboardInterrupt):
            while True:
                port, greeting = engine.start_server(options)
                print(notice + greeting, end="", file=sys.stderr, flush=True)
                options, notice = replace(options, port=port), ""
                while engine.is_well():
                    time.sleep(POLL_SECONDS)
        engine.stop_server()


@contextmanager
def _sigterm_as_interrupt() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)
