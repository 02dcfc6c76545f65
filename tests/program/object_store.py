"""A MinIO on loopback, and a proxy in front of it that counts, delays and spoils requests."""

import os
import random
import socket
import subprocess
import threading
import time
import urllib.request
from contextlib import contextmanager, suppress

from program import PATIENCE_SECONDS, eventually

from devtool import toolchain

KEY = "test-key"
SECRET = "never-to-be-shown"
BUCKET = "tables"
UNAVAILABLE = b"HTTP/1.1 503 Slow Down\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


def create_secret(port, secret=SECRET):
    return f"""CREATE OR REPLACE SECRET store (TYPE s3, PROVIDER config, KEY_ID '{KEY}', SECRET '{secret}',
               ENDPOINT '127.0.0.1:{port}', REGION 'us-east-1', URL_STYLE 'path', USE_SSL false);"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def is_ready(port):
    with suppress(OSError):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return direct.open(f"http://127.0.0.1:{port}/minio/health/cluster").status == 200
    return False


@contextmanager
def minio(folder):
    """Yields its port."""
    program, port = toolchain.conda_environment("object-store") / "bin" / "minio", free_port()
    (folder / "data" / BUCKET).mkdir(parents=True, exist_ok=True)
    quiet = {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_CALLHOME_ENABLE": "off"}
    env = {"HOME": str(folder), "MINIO_ROOT_USER": KEY, "MINIO_ROOT_PASSWORD": SECRET, **quiet}
    words = [program, "server", "--quiet", "--address", f"127.0.0.1:{port}", folder / "data"]
    with subprocess.Popen(words, env=env) as server:
        try:
            assert eventually(lambda: is_ready(port))
            yield port
        finally:
            server.kill()
            server.wait(PATIENCE_SECONDS)


class Proxy:
    """A spoiled request gets a 503, or an answer that is cut short. The first `cuts` that have `cut` are cut short."""

    def __init__(self, target_port, delay_seconds=0.0, spoiled_share=0.0, cut="", cuts=0):
        self._cut, self._cuts_left = cut, cuts
        self.requests = []
        self.spoiled = 0
        self._target, self._delay, self._spoiled_share = target_port, delay_seconds, spoiled_share
        self._random = random.Random(1)
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._pass_requests, args=[self._listener.accept()[0]], daemon=True).start()

    def _pass_requests(self, client):
        with suppress(OSError), client, socket.create_connection(("127.0.0.1", self._target)) as store:
            for end in (client, store):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            cuts = threading.Event()
            answers = threading.Thread(target=self._pass_answers, args=[store, client, cuts], daemon=True)
            answers.start()
            try:
                while data := client.recv(1 << 16):
                    if data.startswith((b"GET /", b"HEAD /", b"PUT /", b"POST /", b"DELETE /")):
                        self.requests.append(data.partition(b" HTTP/")[0].decode())
                        time.sleep(self._delay)
                        draw = self._random.random()
                        self.spoiled += draw < self._spoiled_share
                        if draw < self._spoiled_share / 2:
                            client.sendall(UNAVAILABLE)
                            break
                        if draw < self._spoiled_share:
                            cuts.set()
                        if self._cuts_left > 0 and self._cut in self.requests[-1]:
                            self._cuts_left -= 1
                            self.spoiled += 1
                            cuts.set()
                    store.sendall(data)
            finally:
                store.shutdown(socket.SHUT_RDWR)
                answers.join()

    @staticmethod
    def _pass_answers(store, client, cuts):
        """Through a pipe, so that the bytes are not copied."""
        outlet, inlet = os.pipe()
        with suppress(OSError):
            while count := os.splice(store.fileno(), inlet, 1 << 16):
                left = count - 10 if cuts.is_set() else count
                while left > 0:
                    left -= os.splice(outlet, client.fileno(), left)
                if cuts.is_set():
                    break
            client.shutdown(socket.SHUT_RDWR)
        os.close(outlet)
        os.close(inlet)
