"""Starts the segments as Ray actors, and replaces those that die. All sessions of a connection share them."""

import contextlib
import itertools
import math
import os
import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from merganser.engine import Options
from merganser.errors import ClusterError, Error, UsageError
from merganser.ray_segment import Actor, Reservation, Segment

PLACEMENT_SECONDS = 120
ANSWER_SECONDS = 30
# A sliver of a CPU keeps segments off nodes that have none, such as a head node, and never makes them wait.
DEFAULT_ACTOR_OPTIONS = {"num_cpus": 0.01, "scheduling_strategy": "SPREAD"}
# Each running statement takes one of the coordinating actor's threads.
MOST_SESSIONS = 16
# Beside those and its peers' deliveries on two lanes, an actor answers interrupt, watch and leave.
OTHER_CALLS = 8


class RayActors:
    """Any thread may call any method."""

    def __init__(self, options: Options, actor_options: Mapping[str, Any], coordinates_here: bool = False) -> None:
        if not ray.is_initialized():
            ray.init()
        nodes = sum(1 for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU"))
        self._options = replace(options, segments=options.segments or max(nodes, 1))
        concurrency = 2 * self._options.segments + MOST_SESSIONS + OTHER_CALLS
        fixed = {"max_concurrency": concurrency, "max_restarts": 0}
        self._actor_options = [{**DEFAULT_ACTOR_OPTIONS, **actor_options, **fixed}] * self._options.segments
        if coordinates_here:
            here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
            # A head node often has no CPUs to give.
            self._actor_options[0] = {**self._actor_options[0], "scheduling_strategy": here, "num_cpus": 0}
        self._actor_class = ray.remote(Segment)
        self.actors: list[Actor] = [None] * self._options.segments
        self.generation = 0  # rises each time that the cluster starts again
        self.watches: list[Any] = []  # empty while there is no cluster
        self._reserved = Reservation(
            math.ceil(actor_options.get("num_cpus") or 0), int(actor_options.get("memory") or 0)
        )
        self._folder: str | None = None  # the actors' working folder
        self.lock = threading.RLock()  # is held while the cluster starts, and while a session opens or closes
        self._numbers = itertools.count()
        self._reopeners: dict[int, Callable[[], None]] = {}  # by session

    def add_session(self, reopen: Callable[[], None]) -> int:
        """`reopen` is called each time that the cluster has started again."""
        with self.lock:
            if len(self._reopeners) == MOST_SESSIONS:
                raise UsageError(f"A connection on Ray can have at most {MOST_SESSIONS} open sessions")
            session = next(self._numbers)
            self._reopeners[session] = reopen
            return session

    def open_session(self, session: int) -> None:
        try:
            ray.get(self.actors[0].open.remote(self.generation, session, self._options))
        except RayError as error:
            raise to_ours(error) from None

    def remove_session(self, session: int) -> None:
        """The actors end with the last session."""
        with self.lock:
            self._reopeners.pop(session, None)
            if not ray.is_initialized():
                return
            # Handles from before a ray.shutdown() are refused, and their actors are gone already.
            with contextlib.suppress(Exception):
                if self._reopeners:
                    ray.get(self.actors[0].close.remote(session), timeout=ANSWER_SECONDS)
                    return
                self._leave()
                for actor in filter(None, self.actors):
                    ray.kill(actor)

    def is_well(self) -> bool:
        watches = self.watches
        return bool(watches) and not ray.wait(watches, timeout=0)[0]

    def note_loss(self, generation: int) -> None:
        with self.lock:
            if generation == self.generation:
                self.watches = []

    def restart(self, for_session: int) -> None:
        """Another session that cannot be restored finds that out at its own next statement."""
        with self.lock:
            self._leave()
            self._start()
            # All sessions come back at once, since each may have made changes that the others share.
            for session, reopen in self._reopeners.items():
                with contextlib.suppress(*(() if session == for_session else (Error,))):
                    reopen()

    def follow_working_folder(self) -> None:
        try:
            folder = os.getcwd()
        except FileNotFoundError:
            folder = ""
        with self.lock:
            if folder == self._folder:
                return
            self._folder = None  # until every actor is there
            try:
                ray.get([actor.enter_folder.remote(folder) for actor in self.actors])
            except RayError as error:
                self.watches = []
                raise to_ours(error) from None
            self._folder = folder

    def _leave(self) -> None:
        """Afterwards, the actors that remain are alive and idle."""
        self.watches = []
        leaving = {segment: actor.leave.remote() for segment, actor in enumerate(self.actors) if actor}
        if leaving:
            ray.wait(list(leaving.values()), num_returns=len(leaving), timeout=ANSWER_SECONDS)
        for segment, left in leaving.items():
            try:
                ray.get(left, timeout=0)
            except RayError:
                ray.kill(self.actors[segment])
                self.actors[segment] = None

    def _start(self) -> None:
        self.generation += 1
        self.actors = [
            actor or self._actor_class.options(**options).remote()
            for actor, options in zip(self.actors, self._actor_options, strict=True)
        ]
        self._folder = None
        try:
            limits = self._place()
            self.follow_working_folder()
            joining = [
                actor.join.remote(self.generation, segment, self.actors, limits, self._reserved, self._options.threads)
                for segment, actor in enumerate(self.actors)
            ]
            ray.get(joining)
        except RayError as error:
            raise to_ours(error) from None
        self.watches = [actor.watch.remote() for actor in self.actors]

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


def to_ours(error: Exception) -> Exception:
    if isinstance(error, RayTaskError):
        cause: Exception = error.cause
        return cause
    return ClusterError(f"A segment was lost: {error}")
