"""A Ray actor. It runs one segment, and also those of lost actors that could not be replaced.

The actor that runs segment 0 also hosts the coordinator.
"""

import contextlib
import math
import os
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import ray

from merganser import _native
from merganser.engine import Options, SavedSession
from merganser.errors import ClusterError, Error
from merganser.local_engine import LocalEngine

Actor = Any
# Each of these threads has one call in flight, however many peers there are.
MOST_SENDERS = 16


@dataclass(frozen=True)
class Reservation:
    """What the actor options set aside for each segment. 0 leaves it a share of its machine."""

    cores: int
    memory_bytes: int


@dataclass
class _HostedSession:
    engine: LocalEngine
    in_use: threading.Lock = field(default_factory=threading.Lock)

    def close(self) -> None:
        with self.in_use:
            self.engine.close()


class Segment:
    """A segment outlives the loss of a peer: it leaves that cluster, and joins the next under a new generation."""

    def __init__(self) -> None:
        self._links: dict[tuple[int, int], _native.Link] = {}  # by generation and segment, all of one generation
        self._sessions: dict[int, _HostedSession] = {}
        self._served: Future[ClusterError] = Future()
        self._threads: list[threading.Thread] = []

    def limits(self) -> bytes:
        return _native.own_limits()

    def enter_folder(self, folder: str) -> None:
        """On a node without the client's working folder, a relative path must fail and not name another file."""
        try:
            os.chdir(folder)
        except OSError:
            with tempfile.TemporaryDirectory() as soon_gone:
                os.chdir(soon_gone)

    def join(
        self,
        generation: int,
        segments: list[int],
        peers: list[Actor],
        limits: list[bytes],
        reserved: Reservation,
        threads: int,
    ) -> None:
        cores, memory_bytes = math.ceil(reserved.cores / len(segments)), reserved.memory_bytes // len(segments)
        self._links = {(generation, own): _native.Link(own, limits, cores, memory_bytes) for own in segments}
        self._served = Future()
        for (_, segment), link in self._links.items():
            if segment != 0:
                self._spawn(_serve, link, threads, self._served)
            for _ in range(min(2 * (len(peers) - 1), MOST_SENDERS)):
                self._spawn(_send, link, generation, segment, peers)

    def open(self, generation: int, session: int, options: Options) -> None:
        """Runs on segment 0, once all have joined. It replaces any earlier session of that number."""
        other = next(iter(self._sessions.values()), None)
        engine = other.engine.session() if other else LocalEngine.open(options, self._links[generation, 0])
        self.close(session)
        self._sessions[session] = _HostedSession(engine)

    def close(self, session: int) -> None:
        if hosted := self._sessions.pop(session, None):
            hosted.close()

    def coordinate(
        self, generation: int, session: int, method: str, arguments: tuple[object, ...], saves: bool
    ) -> tuple[Any, SavedSession | None]:
        """Returns an error rather than raising it, as Ray prints those of calls that nobody waits for any more.

        The session's state comes in the same answer, so the client never learns of a change that it could not restore.
        """
        gone = ClusterError("The coordinator has left its cluster"), None
        if not (hosted := self._sessions.get(session)):
            return gone
        with hosted.in_use:
            if (generation, 0) not in self._links:
                return gone
            try:
                answer = getattr(hosted.engine, method)(*arguments)
            except Error as error:
                if isinstance(error, ClusterError):
                    error._changed_nothing = True  # Once a statement has committed, no loss can fail it.
                answer = error  # A failed COMMIT also ends its transaction.
            try:
                return answer, hosted.engine.save() if saves and not isinstance(answer, ClusterError) else None
            except Error as error:
                return ClusterError(f"The session cannot be saved, so it goes back to its last state: {error}"), None

    def interrupt(self, session: int) -> None:
        if hosted := self._sessions.get(session):
            hosted.engine.interrupt()

    def deliver(self, generation: int, sender: int, to: int, bulk: bool, messages: list[pa.Buffer | bytes]) -> None:
        if link := self._links.get((generation, to)):
            for message in messages:
                link.deliver(sender, bulk, message)

    def hear_of_loss(self, generation: int, segment: int) -> None:
        """The coordinator would otherwise learn of it only by sending to that segment."""
        if link := self._links.get((generation, 0)):
            link.fail(segment, "its actor has died")

    def watch(self) -> ClusterError:
        """Lasts while this segment is well, so that its caller learns of a failure or of the actor's death."""
        return self._served.result()

    def leave(self) -> None:
        """Cancels what runs, and frees memory and spill files."""
        links, self._links = self._links.values(), {}
        for link in links:
            link.fail(0, "the cluster is closing")
        for session in list(self._sessions):
            self.close(session)
        for link in links:
            link.stop()
        while self._threads:
            self._threads.pop().join()
        if not self._served.done():
            self._served.set_result(ClusterError("The cluster has closed"))

    def _spawn(self, work: Callable[..., None], *arguments: object) -> None:
        self._threads.append(threading.Thread(target=work, args=arguments, daemon=True))
        self._threads[-1].start()


def _serve(link: _native.Link, threads: int, served: Future[ClusterError]) -> None:
    try:
        link.serve(threads)
        cause = ClusterError("The coordinator has gone")
    except ClusterError as error:
        cause = error
    with contextlib.suppress(InvalidStateError):  # Another segment of this actor has ended first.
        served.set_result(cause)


def _send(link: _native.Link, generation: int, segment: int, peers: list[Actor]) -> None:
    """A threaded actor runs calls in any order, so a lane has one in flight. It carries all that has queued."""
    while True:
        to, bulk, messages = link.take()
        if not messages:
            return
        # Ray keeps Arrow's buffers out of the pickle, and the receiver reads them in the object store.
        carried = [pa.py_buffer(message) for message in messages] if bulk else messages
        try:
            ray.get(peers[to].deliver.remote(generation, segment, to, bulk, carried))
        except Exception as error:
            link.fail(to, str(error))
        else:
            link.delivered(to, bulk)
