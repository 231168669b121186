"""What a valid site's cameras can never see, and who watches what. It is slow, so the last answers are kept."""

from collections.abc import Mapping
from dataclasses import dataclass

from edge.channel import scene_key
from edge.config import Site
from edge.tools.setup.draft import Plain
from edge.tools.setup.findings import PARTS
from edge.tools.setup.fits import plain
from edge.trust.places import smallest_person_px
from edge.trust.survey import Coverage, Remark, coverage, empty_map, survey
from trackers.ground.occupancy import Occupancy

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
            keys = {name: (scene_key(view), smallest_person_px(view.detector)) for name, view in site.views.items()}
            maps = {name: self._maps.get(key) or empty_map(site.views[name]) for name, key in keys.items()}
            self._maps = {key: maps[name] for name, key in keys.items()}
            parts = [_told(each, dict(zip(maps, cameras))) for each in coverage(site, maps)]
            self._last = asked, Sight(*survey(site, maps), parts)
        return self._last[1]


def _told(seen: Coverage, cameras: Mapping[str, int]) -> Plain:
    part = seen.part
    return {
        "crossing": seen.crossing,
        "name": "roadway" if part.is_roadway else f"{PARTS[str(part.at[0])]} {int(part.at[1]) + 1}",
        "watchers": {cameras[name]: share for name, share in seen.shares.items()},
        "blind_m": plain(seen.blind_m, 2),
        "fault": bool(len(seen.blind_m) >= part.too_many_missed),
    }
