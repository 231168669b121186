"""What a technician should know of the cameras, whether or not it makes any crossing a fault."""

from collections.abc import Mapping, Set

from edge.config.site import UNNAMED
from edge.rules.result import Alarm
from edge.trust.faults import Fault
from edge.trust.verdict import UNANNOUNCED, Faults, names


def camera_alarms(
    cameras: Mapping[str, Faults], named: Mapping[int, str], at_odds: Set[tuple[int, int]]
) -> list[Alarm]:
    """`named` gives each camera's name by its number, and `at_odds` the numbers of those that disagree."""
    alarms = []
    for name, faults in cameras.items():
        if name == UNNAMED and Fault.NOBODY_SEEN in faults:
            alarms.append({"alarm": "nobody_seen"})
        elif name != UNNAMED and faults - UNANNOUNCED:
            alarms.append({"alarm": "camera_down", "camera": name, "detail": ", ".join(names(faults - UNANNOUNCED))})
    for one, other in sorted(at_odds):
        if one in named and other in named:
            detail = f"'{named[one]}' and '{named[other]}' put the same walkers in different places"
            alarms.append({"alarm": "cameras_disagree", "camera": named[other], "detail": detail})
    return alarms
