"""Killing the actors of a connection on Ray, and statements to kill them in."""

import os
import random
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import merganser

NEEDS_EVERY_ACTOR = "SELECT count(*) FROM range(1000) JOIN range(1000) USING (range)"


def ask_actors(connection: merganser.Connection, question: object) -> list:
    import ray

    return ray.get([actor.__ray_call__.remote(question) for actor in connection._session._engine.actors])


def process_ids(connection: merganser.Connection) -> list[int]:
    return ask_actors(connection, lambda _: os.getpid())


@contextmanager
def killed_after(connection: merganser.Connection, victim: int, seconds: float) -> Iterator[None]:
    """The actor dies even if the block ends first."""
    connection.sql(NEEDS_EVERY_ACTOR).fetchall()
    timer = threading.Timer(seconds, os.kill, (process_ids(connection)[victim], signal.SIGKILL))
    timer.start()
    try:
        yield
    finally:
        timer.join()


def die_once_saved(connection: merganser.Connection, victim: int, folder: os.PathLike, stages: int) -> None:
    """The actor dies at its first message after so many stages are safe. Till then it delays its messages a little."""
    segments = len(connection._session._engine.actors)

    def arm(actor: object) -> None:
        import time
        from pathlib import Path

        class FatalLink:
            def __init__(self, link: object) -> None:
                self.link = link

            def deliver(self, *message: object) -> None:
                time.sleep(0.05)
                if len(list(Path(folder).glob("*/*.hold"))) >= stages * segments:
                    os.kill(os.getpid(), signal.SIGKILL)
                self.link.deliver(*message)

            def __getattr__(self, name: str) -> object:
                return getattr(self.link, name)

        actor._links = {key: FatalLink(link) for key, link in actor._links.items()}

    import ray

    ray.get(connection._session._engine.actors[victim].__ray_call__.remote(arm))


TABLES = {
    "a": "SELECT i AS id, CASE WHEN i % 5 = 0 THEN 7 WHEN i % 9 > 0 THEN i % 50000 END AS k FROM range(400000) t(i)",
    "b": "SELECT i AS id, i * 3 % 70000 AS k, 'name ' || i % 1000 AS name FROM range(100000) t(i)",
    "c": "SELECT i AS id, i % 300 AS k FROM range(3000) t(i)",
}


def random_query(dice: random.Random) -> str:
    first, second = (dice.choice(["INNER", "LEFT", "RIGHT", "FULL"]) for _ in range(2))
    rows = f"""(SELECT a.id, a.k, name, c.k AS ck FROM (FROM a WHERE id % {dice.randint(1, 4)} = 0) a
        {first} JOIN b ON a.k = b.k {second} JOIN c ON b.id % 5000 = c.id)"""
    return dice.choice(
        [
            f"SELECT name, count(*) AS n, sum(id)::BIGINT AS total, count(DISTINCT k) AS keys FROM {rows} GROUP BY 1",
            f"SELECT ck, max(place) AS top FROM (SELECT ck, rank() OVER (ORDER BY id) AS place FROM {rows}) GROUP BY 1",
            f"SELECT k, count(*) AS n FROM {rows} WHERE id NOT IN (SELECT id FROM c) GROUP BY 1 ORDER BY 2, 1 LIMIT 99",
            f"SELECT ck FROM {rows} EXCEPT SELECT k FROM b WHERE id % 2 = {dice.randint(0, 1)}",
        ]
    )
