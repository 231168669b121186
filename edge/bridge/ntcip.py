"""NTCIP 1202: the pedestrian calls and detectors that are written, and the pedestrian signals that are read."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from edge.bridge.config import DETECTORS, Output
from edge.bridge.demand import UNKNOWN, Need
from edge.bridge.health import Alarm
from edge.bridge.snmp import NoAnswer, Refusal, Session, SnmpError

ASC = "1.3.6.1.4.1.1206.4.2.1"
PHASE_CALL = f"{ASC}.1.5.1.7"  # phaseControlGroupPedCall
DETECTOR_ACTUATION = f"{ASC}.2.13.1.2"  # pedestrianDetectorControlGroupActuation
SIGNALS = {"traffic": f"{ASC}.1.4.1.5", "clearance": f"{ASC}.1.4.1.6", "walk": f"{ASC}.1.4.1.7"}  # phaseStatusGroup...
REGISTERED = f"{ASC}.1.4.1.9"  # phaseStatusGroupPedCalls

SIGNAL_LIFE_S = 1.5
REGISTER_S = 3.0  # for a call to show in the controller's status


class Bit(NamedTuple):
    """Eight phases or detectors share each object, which the standard calls a group."""

    oid: str
    mask: int


def bit_of(column: str, number: int) -> Bit:
    group, place = divmod(number - 1, 8)
    return Bit(f"{column}.{group + 1}", 1 << place)


def bits_of(output: Output) -> dict[str, Bit]:
    """What an output writes, by the field of `Need` that drives it."""
    if output.phase is None:
        return {}
    detectors = {DETECTORS[key]: bit_of(DETECTOR_ACTUATION, number) for key, number in output.given(*DETECTORS).items()}
    return {"call": bit_of(PHASE_CALL, output.phase)} | detectors


class Status(NamedTuple):
    signal: str | None  # None while it is dark, or shows two things
    registered: bool


def read_status(session: Session, phases: Sequence[int]) -> dict[int, Status]:
    oids = sorted({bit_of(column, phase).oid for phase in phases for column in (*SIGNALS.values(), REGISTERED)})
    values = dict(zip(oids, session.get(oids)))

    def is_on(column: str, phase: int) -> bool:
        bit = bit_of(column, phase)
        return bool(values[bit.oid] & bit.mask)

    statuses = {}
    for phase in phases:
        lit = [signal for signal, column in SIGNALS.items() if is_on(column, phase)]
        statuses[phase] = Status(lit[0] if len(lit) == 1 else None, is_on(REGISTERED, phase))
    return statuses


class Controller:
    """One thread calls `write` and `poll`. Any may call `signal` and `alarms`, whose state is only ever replaced."""

    def __init__(self, session: Session, outputs: Sequence[Output]) -> None:
        self._session, self._outputs = session, outputs
        self._phases = sorted({output.phase for output in outputs if output.phase})
        self._held = self._masks([UNKNOWN] * len(outputs))  # may be set on our account; at first, by an earlier run
        self._statuses: tuple[dict[int, Status], float] = {}, -math.inf  # and until when they hold
        self._unseen_since_s: dict[int, float] = {}  # by phase: a call that the controller does not show
        self._unregistered: frozenset[int] = frozenset()
        self._doubted: set[str] = set()  # groups to write again, whatever they read
        self._missed: set[str] = set()  # requests that went unanswered last time
        self._troubles: dict[str, Alarm] = {}  # by request

    def write(self, needs: Sequence[Need]) -> bool:
        """Bring our bits into line, and say whether they all are. `needs` has one item for each output.

        Each SET restarts the controller's backup timer, which keeps a dead central system's holds in force. So a
        group is written only when it reads wrong, as it also does after backup mode, a restart or another's write.
        """
        in_line = True
        for oid, wanted in self._masks(needs).items():
            self._held[oid] |= wanted
            try:
                if self._held[oid]:
                    self._write_group(oid, wanted)
            except SnmpError:  # the other groups may still take theirs
                in_line = False
        return in_line

    def poll(self, needs: Sequence[Need], now_s: float) -> None:
        try:
            with self._attempt("reading the phases"):
                statuses = read_status(self._session, self._phases)
        except SnmpError:
            self._unseen_since_s.clear()
            return
        self._statuses = statuses, now_s + SIGNAL_LIFE_S
        for phase, status in statuses.items():
            calls = [
                bits_of(out)["call"] for out, need in zip(self._outputs, needs) if out.phase == phase and need.call
            ]
            if calls and (status.registered or status.signal == "walk"):
                self._unregistered -= {phase}  # not before, or the alarm would leave with the person who was ignored
            # Some controllers take the next call only once the last one is served.
            if not calls or status.registered or status.signal in ("walk", "clearance"):
                self._unseen_since_s.pop(phase, None)
            elif now_s - self._unseen_since_s.setdefault(phase, now_s) >= REGISTER_S:
                self._unseen_since_s[phase] = now_s
                self._unregistered |= {phase}
                self._doubted |= {bit.oid for bit in calls}

    def signal(self, phase: int, now_s: float) -> str | None:
        statuses, until_s = self._statuses
        return statuses[phase].signal if now_s < until_s else None

    def alarms(self) -> list[Alarm]:
        ignored = [f"the controller shows no call on phase {phase}" for phase in sorted(self._unregistered)]
        return [*self._troubles.values(), *(Alarm("not_registered", text) for text in ignored)]

    def _masks(self, needs: Sequence[Need]) -> dict[str, int]:
        masks: dict[str, int] = defaultdict(int)
        for output, need in zip(self._outputs, needs):
            for field, bit in bits_of(output).items():
                masks[bit.oid] |= bit.mask if getattr(need, field) else 0
        return masks

    def _write_group(self, oid: str, wanted: int) -> None:
        with self._attempt(f"reading {oid}"):
            [found] = self._session.get([oid])
        value = found & ~self._held[oid] | wanted
        if value != found or (wanted and oid in self._doubted):
            with self._attempt(f"writing {oid}"):
                self._session.set(oid, value)
        self._doubted.discard(oid)
        self._held[oid] = wanted  # from here on, a bit that we have cleared is anyone's to set

    @contextmanager
    def _attempt(self, request: str) -> Iterator[None]:
        """A failure is an alarm until the same request succeeds. One lost datagram is none."""
        try:
            yield
        except NoAnswer as error:
            if request in self._missed:
                self._troubles = self._troubles | {request: Alarm("no_answer", f"{request}: the controller {error}")}
            self._missed.add(request)
            raise
        except Refusal as error:
            self._troubles = self._troubles | {request: Alarm("refused", f"{request}: the controller {error}")}
            raise
        self._missed.discard(request)
        self._troubles = {key: alarm for key, alarm in self._troubles.items() if key != request}
