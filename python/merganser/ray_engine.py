"""Starts the segments as Ray actors, talks to the coordinator among them, and replaces those that die."""

import contextlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pyarrow as pa
import ray
from ray.exceptions import RayError, RayTaskError

from merganser._native import Effect
from merganser.engine import Header, Options, Page, Statement
from merganser.errors import ClusterError, Error
from merganser.ray_segment import Actor, Segment

PLACEMENT_SECONDS = 120
ANSWER_SECONDS = 30
# A sliver of a CPU keeps segments off nodes that have none, such as a head node, and never makes them wait.
DEFAULT_ACTOR_OPTIONS = {"num_cpus": 0.01, "scheduling_strategy": "SPREAD"}
# Beside its peers' deliveries on two lanes: coordinate, interrupt, watch and leave, with room to spare.
OTHER_CALLS = 8
STORED_ON_COORDINATOR = Statement(
    "SELECT table_name FROM duckdb_tables() UNION ALL SELECT sequence_name FROM duckdb_sequences()", [], Effect.NONE
)


class RayEngine:
    """The coordinator's catalog dies with any actor. The calls that built it are kept, and repeated on the next one."""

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
        self._definitions: list[tuple[Any, ...]] = []
        self._unrepeatable: dict[str, str] = {}  # what a new cluster would lack, by kind
        try:
            self._start_cluster()
        except BaseException:
            self.close()
            raise

    def start(self, statement: Statement) -> tuple[Header, Page]:
        self._heal()
        header, page = self._coordinate("start", statement)
        if statement.effect is Effect.DEFINITION:
            self._definitions.append(("start", statement))
        elif statement.effect is Effect.TRANSACTION:
            self._unrepeatable["transaction"] = "what its transactions did"
        elif statement.effect is Effect.OTHER:
            self._unrepeatable["tables"] = "the tables or sequences that it may hold"
            # The check would end an open result. After a failure of its own, the statement has still succeeded.
            with contextlib.suppress(Error):
                if page.profile is not None and self._coordinate("start", STORED_ON_COORDINATOR)[1].rows.num_rows == 0:
                    del self._unrepeatable["tables"]
        return header, page

    def next_page(self) -> Page:
        page: Page = self._coordinate("next_page")
        return page

    def register(self, name: str, table: pa.Table) -> None:
        self._heal()
        self._coordinate("register", name, table)
        self._forget_rows(name)
        self._definitions.append(("register", name, table))

    def unregister(self, name: str) -> None:
        self._heal()
        self._coordinate("unregister", name)
        self._forget_rows(name)
        self._definitions.append(("unregister", name))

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
        self._definitions.clear()

    def _forget_rows(self, name: str) -> None:
        """A view that was defined on the old frame still needs its columns."""
        for index, call in enumerate(self._definitions):
            if call[:2] == ("register", name):
                self._definitions[index] = ("register", name, pa.Table.from_batches([], call[2].schema))

    def _heal(self) -> None:
        if self._watches and not ray.wait(self._watches, timeout=0)[0]:
            return
        self._leave()
        if self._unrepeatable:
            lost = " and ".join(self._unrepeatable.values())
            raise ClusterError(f"A segment was lost. The connection cannot restore {lost}, so open a new one.")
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
        try:
            hosts = self._place()
            joining = [
                actor.join.remote(self._generation, segment, self.actors, hosts.count(host), self._options.threads)
                for segment, (actor, host) in enumerate(zip(self.actors, hosts, strict=True))
            ]
            ray.get(joining)
            ray.get(self.actors[0].open.remote(self._generation, self._options))
        except RayError as error:
            raise _to_ours(error) from None
        self._watches = [actor.watch.remote() for actor in self.actors]
        try:
            for call in self._definitions:
                self._coordinate(*call)
        except BaseException as error:
            self._watches = []
            if isinstance(error, Error) and not isinstance(error, ClusterError):
                raise ClusterError(f"A segment was lost, and the session cannot be restored: {error}") from error
            raise

    def _place(self) -> list[str]:
        asked = [actor.host.remote() for actor in self.actors]
        _, waiting = ray.wait(asked, num_returns=len(asked), timeout=PLACEMENT_SECONDS)
        if waiting:
            for segment in map(asked.index, waiting):
                ray.kill(self.actors[segment])
            raise ClusterError(
                f"Ray found no place for {len(waiting)} of {len(asked)} segments in {PLACEMENT_SECONDS} s. "
                "See `ray status` for the cluster's free resources."
            )
        return list(ray.get(asked))

    def _coordinate(self, method: str, *arguments: object) -> Any:
        call = self.actors[0].coordinate.remote(method, *arguments)
        try:
            (first,), _ = self._wait(call)
            answer = ray.get(first)
        except RayError as error:
            answer = _to_ours(error)
        if isinstance(answer, ClusterError):
            self._watches = []
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _wait(self, call: Any) -> Any:
        try:
            return ray.wait([call, *self._watches])
        except BaseException:
            # Ctrl-C. An interrupt that overtakes its statement is forgotten, so it is repeated.
            while not ray.wait([call, *self._watches], timeout=0.05)[0]:
                self.interrupt()
            raise


def _to_ours(error: Exception) -> Exception:
    if isinstance(error, RayTaskError):
        cause: Exception = error.cause
        return cause
    return ClusterError(f"A segment was lost: {error}")
