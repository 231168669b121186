"""What trust concludes from a frame."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from edge.trust.faults import Fault

Faults = frozenset[Fault]

UNANNOUNCED = frozenset({Fault.STARTING, Fault.STOPPED})


@dataclass(frozen=True)
class Verdict:
    unit: Faults  # these concern every place
    crossings: Mapping[str, Faults]  # each crossing's own, by name
    cameras: Mapping[str, Faults] = field(default_factory=dict)  # likewise; a lone camera's are the unit's

    @property
    def sees(self) -> bool:
        return not self.unit

    def vouches_for(self, crossing: str) -> bool:
        return self.sees and not self.crossings[crossing]


def names(faults: Faults) -> list[str]:
    return sorted(map(str, faults))
