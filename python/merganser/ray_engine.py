"""One session whose coordinator runs in a Ray actor."""

import contextlib
from typing import Any, Self

import pyarrow as pa
import ray
from ray.exceptions import RayError

from merganser._native import Effect, is_rollback, make_attempt_key
from merganser.engine import Header, Page, SavedSession, ServerOptions, Statement
from merganser.errors import ClusterError, Error
from merganser.ray_actors import ANSWER_SECONDS, RayActors, to_ours
from merganser.ray_segment import Actor

GRACE_SECONDS = 1
POLL_SECONDS = 0.05
ATTEMPTS = 3
# With exchange_directory, each attempt gets further than the one before.
ATTEMPTS_THAT_RESUME = 100


class RayEngine:
    """The coordinator's session dies with any actor. Its state is kept here after each change, for the next one."""

    def __init__(self, cluster: RayActors) -> None:
        self._cluster = cluster
        self._generation = 0  # of the cluster in which the session is open, or 0
        self._started_in = 0  # the generation in which the latest statement started
        self._frames: dict[str, pa.Table] = {}
        self._saved: SavedSession | None = None
        self._lost_transaction = False
        self._latest: Statement | None = None
        self._key = ""  # under which the latest statement keeps its stages
        self._previous_key = ""
        self._latest_was_lost = False
        self._number = cluster.add_session(self._reopen)
        try:
            self._heal()
        except BaseException:
            self.close()
            raise

    @property
    def actors(self) -> list[Actor]:
        return self._cluster.actors

    @property
    def _watches(self) -> list[Any]:
        return self._cluster.watches

    def session(self) -> Self:
        return type(self)(self._cluster)

    def start(self, statement: Statement) -> tuple[Header, Page]:
        is_repeat = self._latest_was_lost and statement is self._latest
        if not is_repeat:
            self.give_up()
            self._latest, self._previous_key, self._key = statement, self._key, make_attempt_key()
        try:
            self._prepare(statement)
        except ClusterError as error:
            error._changed_nothing = True
            raise
        if self._started_in != self._generation:
            # A loss at the very end of the statement before may have spared its result, and left its folder.
            self._remove_stages(self._previous_key)
        self._started_in = self._generation
        saves = statement.effect is not Effect.NONE
        started: tuple[Header, Page] = self._coordinate("start_attempt", statement, self._key, is_repeat, saves=saves)
        self._latest_was_lost = False
        return started

    def should_repeat(self, statement: Statement, error: ClusterError, attempts: int) -> bool:
        is_safe = statement.effect in (Effect.NONE, Effect.DEFINITION)
        if not (self._keeps_stages() and self._can_be_restored()):
            return is_safe and attempts < ATTEMPTS
        has_cluster = self._cluster.generation == self._started_in
        return (is_safe or error._changed_nothing) and attempts < (ATTEMPTS_THAT_RESUME if has_cluster else ATTEMPTS)

    def give_up(self) -> None:
        was_lost, self._latest_was_lost = self._latest_was_lost, False
        if was_lost:
            self._remove_stages(self._key)

    def _remove_stages(self, key: str) -> None:
        if not (key and self._keeps_stages()):
            return
        # Any statement that ends under the key removes its folder. Failing that, the folder counts as abandoned.
        with contextlib.suppress(Error):
            self._heal()
            self._coordinate("start_attempt", Statement("SELECT 1", {}, Effect.NONE), key, True)

    def _can_be_restored(self) -> bool:
        return self._saved is not None and self._saved.is_complete and not self.in_transaction()

    def _keeps_stages(self) -> bool:
        return self._saved is not None and self._saved.has_exchange_directory

    def next_page(self) -> Page:
        if self._started_in != self._cluster.generation:
            self._latest_was_lost = True
            raise ClusterError("A segment was lost, and the rest of the result with it")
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

    def in_transaction(self) -> bool:
        return self._lost_transaction or (self._saved is not None and self._saved.in_transaction)

    def start_server(self, options: ServerOptions) -> tuple[int, str]:
        self._prepare()
        started: tuple[int, str] = self._coordinate("start_server", options)
        return started

    def stop_server(self) -> None:
        if self.is_well():
            self._coordinate("stop_server")

    def is_well(self) -> bool:
        return self._cluster.is_well()

    def interrupt(self) -> None:
        if coordinator := self.actors[0]:
            # Awaited, or it might land on a later statement.
            ray.wait([coordinator.interrupt.remote(self._number)], timeout=ANSWER_SECONDS)

    def close(self) -> None:
        self._cluster.remove_session(self._number)
        self._frames.clear()

    def _prepare(self, statement: Statement | None = None) -> None:
        if self._can_be_restored() and self._cluster.has_late_replacement():
            self._cluster.note_loss(self._generation)
        self._heal()
        if self._lost_transaction:
            # Were the next statements run, each would commit by itself without the earlier ones.
            if statement is None or statement.effect is not Effect.TRANSACTION:
                raise ClusterError("A segment was lost, and the open transaction with it. Call rollback() to go on.")
            self._lost_transaction = False
            if not is_rollback(statement.sql):
                raise ClusterError("A segment was lost, and the open transaction was rolled back")
            self._coordinate("start", Statement("BEGIN", {}, Effect.TRANSACTION))  # for the ROLLBACK to end
        self._cluster.follow_working_folder()

    def _heal(self) -> None:
        with self._cluster.lock:
            if not self._cluster.is_well():
                self._cluster.restart(for_session=self._number)
            elif self._generation != self._cluster.generation:
                self._reopen()

    def _reopen(self) -> None:
        if self._saved is not None and not self._saved.is_complete:
            raise ClusterError(
                "A segment was lost. The connection cannot restore the tables or sequences that it held in memory, "
                "so open a new one."
            )
        self._cluster.open_session(self._number)
        self._generation = self._cluster.generation
        try:
            self._restore()
        except BaseException as error:
            self._generation = 0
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

    def _coordinate(self, method: str, *arguments: object, saves: bool = False) -> Any:
        with self._cluster.lock:
            generation, watches, coordinator = self._generation, self._watches, self.actors[0]
        if not watches:
            self._latest_was_lost = True
            raise ClusterError("A segment was lost")
        call = coordinator.coordinate.remote(generation, self._number, method, arguments, saves)
        try:
            # In short waits, as Ray looks for signals once a second and would take two Ctrl-Cs for one.
            while not ray.wait([call, *watches], timeout=POLL_SECONDS)[0]:
                pass
        except BaseException:
            self._cancel(call, watches)
            self._answer_to(call, watches, generation)  # The statement may have changed the session before it heard.
            raise
        if self._keeps_stages() and not ray.wait([call], timeout=0)[0]:
            # Only the coordinator can tell whether a write was done before the loss.
            coordinator.hear_of_loss.remote(generation, watches.index(ray.wait(watches)[0][0]))
            ray.wait([call], timeout=ANSWER_SECONDS)
        answer = self._answer_to(call, watches, generation)
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _answer_to(self, call: Any, watches: list[Any], generation: int) -> Any:
        """Once the call has ended, or a watch has."""
        # If both have ended, Ray may name either.
        (first,) = ray.wait([call], timeout=0)[0] or ray.wait([call, *watches])[0]
        try:
            answer, saved = ray.get(first) if first == call else (ray.get(first), None)
            self._saved = saved or self._saved
        except RayError as error:
            answer = to_ours(error)
        if isinstance(answer, ClusterError):
            self._latest_was_lost = True
            self._cluster.note_loss(generation)
        return answer

    def _cancel(self, call: Any, watches: list[Any]) -> None:
        """After Ctrl-C. An interrupt that overtakes its statement is forgotten, so it is repeated."""
        try:
            while not ray.wait([call, *watches], timeout=POLL_SECONDS)[0]:
                self.interrupt()
        except KeyboardInterrupt:
            # The user will not wait for a statement that does not stop. The next one starts a new coordinator.
            if not ray.wait([call, *watches], timeout=GRACE_SECONDS)[0]:
                ray.kill(self.actors[0])
