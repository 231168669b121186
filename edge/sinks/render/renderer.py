"""One frame of the annotated video."""

from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np

from edge.config import Site
from edge.rules.events import Event
from edge.rules.result import Result
from edge.sinks.render import pen
from edge.sinks.render.places import States, state_colour
from edge.sinks.render.top_view import TopView
from edge.sinks.render.wall import HEIGHT_PX, Wall
from trackers.arrays import Array

TOP_VIEW_WIDTH_PX = 480
ROWS, ROW_PX = 4, 22  # of the footer
FRESH_S = 2.0  # for how long an event is shown bright


class Renderer:
    """Keeps trails and events, so frames must come in order."""

    def __init__(self, site: Site) -> None:
        self._wall = Wall(site)
        self._split_px = self._wall.width_px
        self.size = self._split_px + TOP_VIEW_WIDTH_PX, HEIGHT_PX + ROWS * ROW_PX + 12
        self._name = site.site
        self._top_view = TopView(site, (TOP_VIEW_WIDTH_PX, HEIGHT_PX))
        self._blank = np.full((*self.size[::-1], 3), pen.INK, np.uint8)
        self._events: deque[Event] = deque(maxlen=ROWS)

    def note(self, result: Result) -> None:
        """Take in a result that is not drawn."""
        self._wall.note(result)
        self._events.extendleft(result.events)

    def draw(self, result: Result) -> Array:
        t_s, states, image = result.t_s, result.states, self._blank.copy()
        self.note(result)
        self._wall.draw(image[:HEIGHT_PX, : self._split_px], result)
        image[:HEIGHT_PX, self._split_px :] = self._top_view.draw(t_s, result.tracks, states)
        self._draw_states(image[HEIGHT_PX:, : self._split_px], result, states)
        for row, event in enumerate(self._events):
            colour = pen.WHITE if t_s - event["t"] < FRESH_S else pen.GREY
            pen.text(image[HEIGHT_PX:, self._split_px :], _describe_event(event), (12, _baseline(row)), colour)
        return image

    def _draw_states(self, footer: Array, result: Result, states: States) -> None:
        assert result.frame
        people = result.tracks[result.tracks["id"] > 0]
        heading = f"{self._name}    {result.t_s:.1f} s"
        if len(result.site.views) == 1:
            heading += f"    frame {result.frame.number}"
        heading += f"    {len(people)} tracked, {people['hidden'].sum()} hidden"
        pen.text(footer, heading, (14, _baseline(0)), pen.GREY)
        crossings = [(topic, state) for topic, state in states.items() if topic.startswith("crossing/")]
        if len(crossings) >= ROWS:  # not all fit, and the calls matter most
            crossings.sort(key=lambda crossing: not crossing[1].get("call"))
        for row, (topic, state) in enumerate(crossings[: ROWS - 1], 1):
            colour = state_colour(state)
            pen.dot(footer, (20, _baseline(row) - 5), 6, colour if state.get("call") else pen.GRID)
            pen.text(footer, f"{topic}    {_describe_state(state)}", (34, _baseline(row)), colour, 0.55)


def _baseline(row: int) -> int:
    return (row + 1) * ROW_PX


def _describe_state(state: Mapping[str, Any]) -> str:
    parts = [f"CALL ({state.get('reason')})" if state.get("call") else "no call"]
    for key, wording in (("waiting", "{} waiting"), ("on_crossing", "{} crossing"), ("clear_in_s", "clear in {} s")):
        if state.get(key):
            parts.append(wording.format(state[key]))
    return "    ".join(parts)


def _describe_event(event: Event) -> str:
    details = [f"{key} {event[key]}" for key in ("track", "crossing", "zone", "line") if key in event]
    return f"{event['t']:.1f} s    {event['type']}    {', '.join([*details, *event.get('faults', ())])}"
