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
from ray.exceptions import GetTimeoutError, RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from merganser.engine import Options
from merganser.errors import ClusterError, Error, UsageError
from merganser.ray_segment import Actor, Reservation, Segment

PLACEMENT_SECONDS = 120
# After this, the other actors take on the segment of one that was lost.
REPLACEMENT_SECONDS = 10
ANSWER_SECONDS = 30
# A sliver of a CPU keeps segments off nodes that have none, such as a head node, and never makes them wait.
DEFAULT_ACTOR_OPTIONS = {"num_cpus": 0.01, "scheduling_strategy": "SPREAD"}
# Each running statement takes one of the coordinating actor's threads.
MOST_SESSIONS = 16
# Beside those, an actor takes deliveries, none of which waits, and answers interrupt, watch and leave.
OTHER_CALLS = 16


class RayActors:
    """Any thread may call any method."""

    def __init__(self, options: Options, actor_options: Mapping[str, Any], coordinates_here: bool = False) -> None:
        if not ray.is_initialized():
            ray.init()
        nodes = sum(1 for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU"))
        self._options = replace(options, segments=options.segments or max(nodes, 1))
        fixed = {"max_concurrency": MOST_SESSIONS + OTHER_CALLS, "max_restarts": 0}
        self._actor_options = [{**DEFAULT_ACTOR_OPTIONS, **actor_options, **fixed}] * self._options.segments
        if coordinates_here:
            here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
            # A head node often has no CPUs to give.
            self._actor_options[0] = {**self._actor_options[0], "scheduling_strategy": here, "num_cpus": 0}
        self._actor_class = ray.remote(Segment)
        self._coordinates_here = coordinates_here
        self._own_actors: list[Actor] = [None] * self._options.segments
        self._unplaced: dict[int, Any] = {}  # by segment: a call that ends once Ray has found its actor a place
        self.actors: list[Actor] = [None] * self._options.segments  # by segment: the actor that runs it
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
                for actor in filter(None, self._own_actors):
                    ray.kill(actor)

    def is_well(self) -> bool:
        watches = self.watches
        return bool(watches) and not ray.wait(watches, timeout=0)[0]

    def has_late_replacement(self) -> bool:
        """Whether a restart would spread the segments again, and would disturb no other session."""
        waiting = list(self._unplaced.values())
        return bool(waiting) and len(self._reopeners) == 1 and bool(ray.wait(waiting, timeout=0)[0])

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
        leaving = {
            segment: actor.leave.remote()
            for segment, actor in enumerate(self._own_actors)
            if actor and segment not in self._unplaced
        }
        if leaving:
            ray.wait(list(leaving.values()), num_returns=len(leaving), timeout=ANSWER_SECONDS)
        for segment, left in leaving.items():
            try:
                ray.get(left, timeout=0)
            except RayError:
                self._drop(segment)

    def _drop(self, segment: int) -> None:
        ray.kill(self._own_actors[segment])
        self._own_actors[segment] = None
        self._unplaced.pop(segment, None)

    def _start(self) -> None:
        self.generation += 1
        self._folder = None
        limits = self._place()
        spare_hosts = itertools.cycle(reversed(limits))  # The coordinator's actor has the most to do already.
        hosts = [segment if segment in limits else next(spare_hosts) for segment in range(self._options.segments)]
        self.actors = [self._own_actors[host] for host in hosts]
        self.follow_working_folder()
        joining = [
            self._own_actors[host].join.remote(
                self.generation,
                [segment for segment, its_host in enumerate(hosts) if its_host == host],
                self.actors,
                [limits[each] for each in hosts],
                self._reserved,
                self._options.threads,
            )
            for host in limits
        ]
        try:
            ray.get(joining)
        except RayError as error:
            raise to_ours(error) from None
        self.watches = [actor.watch.remote() for actor in self.actors]

    def _place(self) -> dict[int, bytes]:
        """Gives what limits each actor that runs. The others stay on order, for a cluster that may grow."""
        survivors = {s for s, actor in enumerate(self._own_actors) if actor and s not in self._unplaced}
        can_do_without = bool(survivors) and (0 in survivors or not self._coordinates_here)
        awaited = [s for s in range(self._options.segments) if not (can_do_without and s in self._unplaced)]
        self._own_actors = [
            actor or self._actor_class.options(**options).remote()
            for actor, options in zip(self._own_actors, self._actor_options, strict=True)
        ]
        asked = [self._unplaced.get(s) or actor.limits.remote() for s, actor in enumerate(self._own_actors)]
        seconds = REPLACEMENT_SECONDS if can_do_without else PLACEMENT_SECONDS
        ray.wait([asked[segment] for segment in awaited], num_returns=len(awaited), timeout=seconds)
        limits, self._unplaced = {}, {}
        cause = f"Ray found no place for them in {seconds} s. See `ray status` for the cluster's free resources."
        for segment, answer in enumerate(asked):
            try:
                limits[segment] = ray.get(answer, timeout=0)
            except GetTimeoutError:
                self._unplaced[segment] = answer
            except RayError as error:
                self._drop(segment)
                cause = str(error)
        if not limits or (len(limits) < len(asked) and not can_do_without):
            for segment in list(self._unplaced):
                self._drop(segment)
            raise ClusterError(f"{len(asked) - len(limits)} of {len(asked)} segments could not start. {cause}")
        return limits


def to_ours(error: Exception) -> Exception:
    if isinstance(error, RayTaskError):
        cause: Exception = error.cause
        return cause
    return ClusterError(f"A segment was lost: {error}")
