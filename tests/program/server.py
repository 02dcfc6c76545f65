"""Starts the program as a server on loopback."""

import re
import socket
import struct
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

import psycopg
from program import ENVIRONMENT, PATIENCE_SECONDS, command

PASSWORD = "open sesame"


@dataclass
class Server:
    process: subprocess.Popen
    port: int

    def connect(self, user="merganser", password=PASSWORD, autocommit=True, **more):
        address = {"host": "127.0.0.1", "port": self.port, "dbname": "lake"}
        return psycopg.connect(**address, user=user, password=password, autocommit=autocommit, **more)

    def url(self, scheme="postgresql"):
        return f"{scheme}://merganser:open%20sesame@127.0.0.1:{self.port}/lake"


@contextmanager
def serving(*arguments, ranks=0, address="0"):
    """On leaving, checks that SIGTERM ends it well."""
    words = command("--serve", address, "--adaptive", *arguments, ranks=ranks)
    env = {**ENVIRONMENT, "MERGANSER_PASSWORD": PASSWORD}
    with subprocess.Popen(words, env=env, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = process.stderr.readline()
            listening = re.fullmatch(r"listening on .*:(\d+)\n", line)
            assert listening, line
            yield Server(process, int(listening[1]))
        finally:
            process.terminate()
            try:
                process.wait(PATIENCE_SECONDS)
            finally:
                process.kill()
        assert (process.returncode, process.stderr.read()) == (0, "")


def one(connection, sql, parameters=None):
    return connection.execute(sql, parameters).fetchone()[0]


class RawClient:
    """Speaks the protocol itself, on a connection that psycopg has logged in."""

    def __init__(self, server):
        self._connection = server.connect()
        self.socket = socket.socket(fileno=socket.dup(self._connection.fileno()))
        self.socket.settimeout(PATIENCE_SECONDS)
        self._file = self.socket.makefile("rb")

    def send(self, *messages):
        self.socket.sendall(b"".join(m[:1] + struct.pack("!i", len(m) + 3) + m[1:] for m in messages))

    def answers(self):
        """Each message's type and body, up to ReadyForQuery or the end."""
        found = []
        while head := self._file.read(5):
            found.append((chr(head[0]), self._file.read(struct.unpack("!i", head[1:])[0] - 4)))
            if found[-1][0] == "Z":
                break
        return found

    def kinds(self):
        return "".join(kind for kind, _ in self.answers())

    def vanish(self):
        self.socket.shutdown(socket.SHUT_RDWR)
        self._file.close()
        self.socket.close()
        self._connection.close()
