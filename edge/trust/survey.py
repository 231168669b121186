"""What the site file alone says that the cameras can never see, in words."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from edge.config import CameraSite, Site
from edge.config.base import KeyPath
from edge.config.warnings import site_warnings
from edge.trust.faults import Fault
from edge.trust.places import KERB_SPACING_M, Part, parts_of, smallest_person_px, spread_over
from trackers.arrays import Array
from trackers.fusion.ground import JoinedMap
from trackers.ground import occupancy
from trackers.ground.occupancy import Occupancy

NOTABLE_SHARE = 1 / 3
CAUSES = {
    occupancy.OUT_OF_VIEW: "out of view",
    occupancy.OUTSIDE_AREA: "outside 'area'",
    occupancy.TOO_FAR: "so far off that people are under {:g} pixels tall",
    occupancy.BEHIND_OCCLUDER: "behind an occluder",
    occupancy.IGNORED: "under 'ignore'",
}

Remark = tuple[KeyPath, str]
Maps = Mapping[str, Occupancy]  # by camera


@dataclass(frozen=True)
class Coverage:
    """Who can see one part of a crossing, with the street empty."""

    crossing: str
    part: Part
    shares: dict[str, float]  # of the part, by camera, for those that see any of it
    blind_m: Array  # the places that none sees


def empty_map(view: CameraSite) -> Occupancy:
    """Slow to make, so worth keeping."""
    return Occupancy.of_empty(view.ground, smallest_person_px(view.detector))


def survey(site: Site, maps: Maps | None = None) -> tuple[list[Remark], list[Remark]]:
    """The standing faults, and the warnings."""
    faults, warnings = [], list(site_warnings(site))
    ground = JoinedMap.of(*(maps or _empty_maps(site)).values())
    for index, crossing in enumerate(site.crossings):
        faulty = list(_standing_faults(site, index, ground))
        faults += faulty
        for number, area in zip(
            () if faulty else crossing.undrawn_kerbs, crossing.waiting_areas[len(crossing.waiting) :]
        ):
            places_m, _ = spread_over(area, KERB_SPACING_M)
            if words := _unseen(ground, places_m, NOTABLE_SHARE * len(places_m), "the pavement behind this kerb"):
                warnings.append((("crossings", index, "kerbs", number), f"{words}: people call only from the rest"))
    return faults, warnings


def coverage(site: Site, maps: Maps | None = None) -> Iterator[Coverage]:
    maps = maps or _empty_maps(site)
    joined = JoinedMap.of(*maps.values())
    for crossing in site.crossings:
        for part in parts_of(crossing):
            seen = {name: ground.doubts(part.places_m) & occupancy.NEVER_SEEN == 0 for name, ground in maps.items()}
            shares = {name: float(places.mean()) for name, places in seen.items() if places.any()}
            yield Coverage(crossing.name, part, shares, part.places_m[_is_blind(joined.doubts(part.places_m))])


def _empty_maps(site: Site) -> Maps:
    return {name: empty_map(view) for name, view in site.views.items()}


def _is_blind(doubts: Array) -> Array:
    """Nobody can stand inside a solid."""
    return np.asarray((doubts & occupancy.NEVER_SEEN > 0) & (doubts & occupancy.IN_FOOTPRINT == 0))


def _standing_faults(site: Site, index: int, ground: JoinedMap) -> Iterator[Remark]:
    crossing = site.crossings[index]
    for part in parts_of(crossing):
        name = "the roadway" if part.is_roadway else "the ground where people wait"
        fault = Fault.ROADWAY_UNWATCHED if part.is_roadway else Fault.KERB_UNWATCHED
        if words := _unseen(ground, part.places_m, part.too_many_missed, name):
            message = f"{words}, so '{crossing.name}' has the fault {fault}, and is called all the time"
            yield ("crossings", index, *part.at), message


def _unseen(ground: JoinedMap, places_m: Array, too_many: float, name: str) -> str | None:
    doubts = ground.doubts(places_m)
    blind = doubts[_is_blind(doubts)]
    if len(blind) < too_many:
        return None
    cause = CAUSES[max(CAUSES, key=lambda doubt: np.count_nonzero(blind & doubt))]
    smallest_px = min(sight.ground.smallest_px for sight in ground.sights)
    return f"{len(blind) / len(doubts):.0%} of {name} is {cause.format(smallest_px)}"
