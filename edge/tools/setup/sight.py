"""What a valid site's cameras can never see, and who watches what. It is slow, so the last answers are kept."""

from collections.abc import Iterator
from dataclasses import dataclass

from edge.channel import scene_key
from edge.config import Site
from edge.tools.setup.draft import Plain
from edge.tools.setup.findings import PARTS
from edge.tools.setup.fits import plain
from edge.trust.places import parts_of, smallest_person_px
from edge.trust.survey import Remark, survey
from trackers.fusion.ground import JoinedMap
from trackers.ground.occupancy import IN_FOOTPRINT, NEVER_SEEN, Occupancy

NOT_IN_THE_VIEW = {"site", "mqtt", "metrics", "recording"}


@dataclass(frozen=True)
class Sight:
    faults: list[Remark]
    warnings: list[Remark]
    parts: list[Plain]  # each kerb, waiting area and roadway


class Surveyor:
    def __init__(self) -> None:
        self._maps: dict[object, Occupancy] = {}
        self._last: tuple[object, Sight] | None = None

    def sight_of(self, site: Site, cameras: list[int]) -> Sight:
        """`cameras` are the draft's numbers for the site's views."""
        asked = site.model_dump(exclude=NOT_IN_THE_VIEW), cameras
        if self._last is None or self._last[0] != asked:
            views = [(scene_key(view), smallest_person_px(view.detector), view.ground) for view in site.views.values()]
            maps = [self._maps.get((key, px)) or Occupancy.of_empty(scene, px) for key, px, scene in views]
            self._maps = {(key, px): ground for (key, px, _), ground in zip(views, maps)}
            self._last = asked, Sight(*survey(site), list(_parts(site, dict(zip(cameras, maps)))))
        return self._last[1]


def _parts(site: Site, maps: dict[int, Occupancy]) -> Iterator[Plain]:
    joined = JoinedMap.of(*maps.values())
    for crossing in site.crossings:
        for part in parts_of(crossing):
            seen = {camera: ground.doubts(part.places_m) & NEVER_SEEN == 0 for camera, ground in maps.items()}
            doubts = joined.doubts(part.places_m)
            blind_m = part.places_m[(doubts & NEVER_SEEN > 0) & (doubts & IN_FOOTPRINT == 0)]
            yield {
                "crossing": crossing.name,
                "name": "roadway" if part.is_roadway else f"{PARTS[str(part.at[0])]} {int(part.at[1]) + 1}",
                "watchers": {camera: float(places.mean()) for camera, places in seen.items() if places.any()},
                "blind_m": plain(blind_m, 2),
                "fault": bool(len(blind_m) >= part.too_many_missed),
            }
