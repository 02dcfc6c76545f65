"""Starts the segments as Ray actors, talks to the coordinator among them, and replaces those that die."""

import contextlib
import math
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pyarrow as pa
import ray
from ray.exceptions import RayError, RayTaskError

from merganser._native import Effect, is_rollback
from merganser.engine import Header, Options, Page, SavedSession, Statement
from merganser.errors import ClusterError, Error
from merganser.ray_segment import Actor, Reservation, Segment

PLACEMENT_SECONDS = 120
ANSWER_SECONDS = 30
GRACE_SECONDS = 1
POLL_SECONDS = 0.05
# A sliver of a CPU keeps segments off nodes that have none, such as a head node, and never makes them wait.
DEFAULT_ACTOR_OPTIONS = {"num_cpus": 0.01, "scheduling_strategy": "SPREAD"}
# Beside its peers' deliveries on two lanes: coordinate, interrupt, watch and leave, with room to spare.
OTHER_CALLS = 8


class RayEngine:
    """The coordinator's session dies with any actor. Its state is kept here after each change, for the next one."""

    attempts = 3

    def __init__(self, options: Options, actor_options: Mapping[str, Any]) -> None:
        if not ray.is_initialized():
            ray.init()
        nodes = sum(1 for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU"))
        self._options = replace(options, segments=options.segments or max(nodes, 1))
        concurrency = 2 * self._options.segments + OTHER_CALLS
        fixed = {"max_concurrency": concurrency, "max_restarts": 0}
        self._actor_class = ray.remote(Segment).options(**{**DEFAULT_ACTOR_OPTIONS, **actor_options, **fixed})
        self.actors: list[Actor] = [None] * self._options.segments
        self._generation = 0
        self._watches: list[Any] = []  # empty while there is no cluster
        self._reserved = Reservation(
            math.ceil(actor_options.get("num_cpus") or 0), int(actor_options.get("memory") or 0)
        )
        self._folder: str | None = None  # the actors' working folder
        self._frames: dict[str, pa.Table] = {}
        self._saved: SavedSession | None = None
        self._lost_transaction = False
        try:
            self._start_cluster()
        except BaseException:
            self.close()
            raise

    def start(self, statement: Statement) -> tuple[Header, Page]:
        self._prepare(statement)
        started: tuple[Header, Page] = self._coordinate("start", statement, saves=statement.effect is not Effect.NONE)
        return started

    def next_page(self) -> Page:
        page: Page = self._coordinate("next_page")
        return page

    def register(self, name: str, table: pa.Table) -> None:
        self._prepare()
        self._coordinate("register", name, table, saves=True)
        self._frames[name] = table

    def unregister(self, name: str) -> None:
        self._prepare()
        self._coordinate("unregister", name, saves=True)
        if name in self._frames:
            # A rollback may bring its view back, with no rows.
            self._frames[name] = pa.Table.from_batches([], self._frames[name].schema)

    def interrupt(self) -> None:
        if coordinator := self.actors[0]:
            # Awaited, or it might land on a later statement.
            ray.wait([coordinator.interrupt.remote()], timeout=ANSWER_SECONDS)

    def close(self) -> None:
        if ray.is_initialized():
            # Handles from before a ray.shutdown() are refused, and their actors are gone already.
            with contextlib.suppress(Exception):
                self._leave()
                for actor in filter(None, self.actors):
                    ray.kill(actor)
        self._frames.clear()

    def _prepare(self, statement: Statement | None = None) -> None:
        self._heal()
        if self._lost_transaction:
            # Were the next statements run, each would commit by itself without the earlier ones.
            if statement is None or statement.effect is not Effect.TRANSACTION:
                raise ClusterError("A segment was lost, and the open transaction with it. Call rollback() to go on.")
            self._lost_transaction = False
            if not is_rollback(statement.sql):
                raise ClusterError("A segment was lost, and the open transaction was rolled back")
            self._coordinate("start", Statement("BEGIN", {}, Effect.TRANSACTION))  # for the ROLLBACK to end
        try:
            self._follow_working_folder()
        except RayError as error:
            self._watches = []
            raise _to_ours(error) from None

    def _follow_working_folder(self) -> None:
        try:
            folder = os.getcwd()
        except FileNotFoundError:
            folder = ""
        if folder != self._folder:
            self._folder = None  # until every actor is there
            ray.get([actor.enter_folder.remote(folder) for actor in self.actors])
            self._folder = folder

    def _heal(self) -> None:
        if self._watches and not ray.wait(self._watches, timeout=0)[0]:
            return
        self._leave()
        if self._saved is not None and not self._saved.is_complete:
            raise ClusterError(
                "A segment was lost. The connection cannot restore the tables or sequences that it held in memory, "
                "so open a new one."
            )
        self._start_cluster()

    def _leave(self) -> None:
        """Afterwards, the actors that remain are alive and idle."""
        self._watches = []
        leaving = {segment: actor.leave.remote() for segment, actor in enumerate(self.actors) if actor}
        if leaving:
            ray.wait(list(leaving.values()), num_returns=len(leaving), timeout=ANSWER_SECONDS)
        for segment, left in leaving.items():
            try:
                ray.get(left, timeout=0)
            except RayError:
                ray.kill(self.actors[segment])
                self.actors[segment] = None

    def _start_cluster(self) -> None:
        self._generation += 1
        self.actors = [actor or self._actor_class.remote() for actor in self.actors]
        self._folder = None
        try:
            limits = self._place()
            self._follow_working_folder()
            joining = [
                actor.join.remote(self._generation, segment, self.actors, limits, self._reserved, self._options.threads)
                for segment, actor in enumerate(self.actors)
            ]
            ray.get(joining)
            ray.get(self.actors[0].open.remote(self._generation, self._options))
        except RayError as error:
            raise _to_ours(error) from None
        self._watches = [actor.watch.remote() for actor in self.actors]
        try:
            self._restore()
        except BaseException as error:
            self._watches = []
            if isinstance(error, Error) and not isinstance(error, ClusterError):
                raise ClusterError(f"A segment was lost, and the session cannot be restored: {error}") from error
            raise

    def _restore(self) -> None:
        if self._saved is None:
            self._saved = self._coordinate("save")
            return
        for name, table in self._frames.items():
            self._coordinate("register", name, table)
        self._lost_transaction |= self._saved.in_transaction
        self._coordinate("restore", self._saved.state, saves=True)

    def _place(self) -> list[bytes]:
        """Gives what limits each actor."""
        asked = [actor.limits.remote() for actor in self.actors]
        _, waiting = ray.wait(asked, num_returns=len(asked), timeout=PLACEMENT_SECONDS)
        if waiting:
            for segment in map(asked.index, waiting):
                ray.kill(self.actors[segment])
            raise ClusterError(
                f"Ray found no place for {len(waiting)} of {len(asked)} segments in {PLACEMENT_SECONDS} s. "
                "See `ray status` for the cluster's free resources."
            )
        return list(ray.get(asked))

    def _coordinate(self, method: str, *arguments: object, saves: bool = False) -> Any:
        call = self.actors[0].coordinate.remote(method, arguments, saves)
        try:
            # In short waits, as Ray looks for signals once a second and would take two Ctrl-Cs for one.
            while not ray.wait([call, *self._watches], timeout=POLL_SECONDS)[0]:
                pass
        except BaseException:
            self._cancel(call)
            self._answer_to(call)  # The statement may have changed the session before it heard.
            raise
        answer = self._answer_to(call)
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _answer_to(self, call: Any) -> Any:
        """Once the call has ended, or a watch has."""
        (first,), _ = ray.wait([call, *self._watches])
        try:
            answer, saved = ray.get(first) if first == call else (ray.get(first), None)
            self._saved = saved or self._saved
        except RayError as error:
            answer = _to_ours(error)
        if isinstance(answer, ClusterError):
            self._watches = []
        return answer

    def _cancel(self, call: Any) -> None:
        """After Ctrl-C. An interrupt that overtakes its statement is forgotten, so it is repeated."""
        try:
            while not ray.wait([call, *self._watches], timeout=POLL_SECONDS)[0]:
                self.interrupt()
        except KeyboardInterrupt:
            # The user will not wait for a statement that does not stop. The next one starts a new coordinator.
            if not ray.wait([call, *self._watches], timeout=GRACE_SECONDS)[0]:
                ray.kill(self.actors[0])


def _to_ours(error: Exception) -> Exception:
    if isinstance(error, RayTaskError):
        cause: Exception = error.cause
        return cause
    return ClusterError(f"A segment was lost: {error}")
