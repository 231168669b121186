"""The one way in which a fault ends."""

from collections.abc import Iterable

from edge.trust.faults import Fault

SETTLE_S = 2.0  # of good sight, in which those who came meanwhile are found and seen to be waiting
SERVED_S = 300.0  # a call that lasts so long has had a walk phase from any signal


class Latch:
    """A fault begins with its first sign, and lasts until frames have shown no sign of it for `SETTLE_S`."""

    def __init__(self, *faults: Fault) -> None:
        self.faults = frozenset(faults)
        self._clear_since_s: dict[Fault, float] = {}

    def update(self, t_s: float, signs: Iterable[Fault]) -> frozenset[Fault]:
        signs = frozenset(signs)
        self._clear_since_s = {fault: self._clear_since_s.get(fault, t_s) for fault in self.faults - signs}
        settling = {fault for fault, since_s in self._clear_since_s.items() if t_s - since_s < SETTLE_S - 1e-6}
        self.faults = signs | settling
        return self.faults
