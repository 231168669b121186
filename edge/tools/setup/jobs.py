"""Keeps the feed in step with the draft. What a job has gathered lasts for as long as it still holds."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from edge import InputError
from edge.config import Site
from edge.config.camera import CameraConfig
from edge.config.detector import DetectorConfig
from edge.config.load import folder_of
from edge.sources import open_camera
from edge.tools.setup.board import Board
from edge.tools.setup.draft import DraftCamera, Plain
from edge.tools.setup.editor import Editor
from edge.tools.setup.feed import Feed, Job, Order
from edge.tools.setup.sight import NOT_IN_THE_VIEW
from edge.tools.setup.walktest.result import as_html
from edge.tools.setup.walktest.session import WalkTest


class Opening(NamedTuple):
    """All for which a camera must be opened again."""

    camera: CameraConfig
    network: DetectorConfig | None  # one that runs in the camera


class WalkerView(NamedTuple):
    """All for which strides must be gathered again."""

    camera: int
    opening: Opening | None
    detector: DetectorConfig | None
    thermal: bool
    image_size: tuple[int, int] | None
    lens: str | None


class Jobs:
    def __init__(self, editor: Editor, board: Board, stand_ins: Mapping[tuple[int, int | None], int]) -> None:
        self._editor, self._stand_ins, self._feed = editor, stand_ins, Feed(board)
        self._opened: dict[int, Opening] = {}  # by camera
        self._wanted: tuple[Any, Any] = (None, None)  # the job's kind and camera
        self._ordered: Any = None  # all that the feed's order was made from
        self._walkers: dict[WalkerView, Job] = {}  # only the latest
        self._walk_test: WalkTest | None = None
        self._tested: Any = None  # what that is a test of
        self.follow_draft()

    def close(self) -> None:
        self._feed.close()

    def choose(self, kind: Any, camera: Any) -> None:
        self._wanted = kind, camera
        self._order()

    def retry(self, link: int) -> None:
        for camera in self._editor.draft.cameras:
            if camera.link == link:
                self._opened.pop(camera.id, None)
        self.follow_draft()

    def follow_draft(self) -> None:
        openers, opened = {}, {}
        for camera in self._editor.draft.cameras:
            before = self._opened.get(camera.id)
            opening = self._opening(camera) or before  # a half-typed rate keeps the picture
            if opening and opening.camera.source:
                size = camera.image_size if camera.marks else None
                opener = partial(open_camera, opening.camera, size, None, opening.network)
                openers[camera.id] = self._feed.openers[camera.id] if opening == before else opener
                opened[camera.id] = opening
        self._opened = opened
        if openers != self._feed.openers:
            self._feed.openers = openers
        self._order()

    def walk(self, request: Plain) -> Plain:
        test = self._walk_test
        if test is None or self._editor.review.site is None:
            raise InputError("there is no walk test: mend the site first")
        if request.get("do") == "result":
            return as_html(test, self._editor.review.site, saved=not self._editor.unsaved)
        test.command(request.get("do"), request.get("check"))
        return {}

    def _opening(self, camera: DraftCamera) -> Opening | None:
        setting = self._editor.review.settings[camera.id]
        if setting.camera is None:
            return None
        if (link := self._stand_ins.get((camera.id, camera.link))) is not None:  # with none of the site's login
            source = self._editor.links[link]["source"]
            return Opening(CameraConfig(source=source, fps=setting.camera.fps, rotation=camera.rotation), None)
        in_camera = setting.detector and setting.detector.compiled_for == "imx500"
        return Opening(setting.camera, setting.detector if in_camera else None)

    def _order(self) -> None:
        (kind, number), site = self._wanted, self._editor.review.site
        camera = next((each for each in self._editor.draft.cameras if each.id == number), None)
        made_from: Any = None
        order = None
        if kind in ("watch", "walk") and site:
            seen = site.model_dump(exclude=NOT_IN_THE_VIEW)
            if kind == "walk" and seen != self._tested:
                self._walk_test, self._tested = WalkTest(site), seen
            test = self._walk_test if kind == "walk" else None
            made_from, order = (seen, test), Order(partial(_watch_job, site, list(self._editor.review.settings), test))
        elif kind == "walkers" and camera:
            detector = self._editor.review.settings[camera.id].detector
            lens = None if camera.lens == "fit" else camera.lens
            made_from = WalkerView(
                camera.id, self._opened.get(camera.id), detector, camera.thermal, camera.image_size, lens
            )
            order = Order(partial(self._walker_job, made_from), one_pass_of=camera.id)
        if made_from != self._ordered:
            self._ordered, self._feed.order = made_from, order

    def _walker_job(self, view: WalkerView) -> Job:
        from edge.tools.setup.walkers import WalkerJob

        if not (view.opening and view.detector and view.image_size):
            raise InputError("choose a camera and a detector first")
        if view not in self._walkers:
            lens_file = view.lens and str(folder_of(self._editor.path)["folder"] / Path(view.lens).expanduser())
            self._walkers = {view: WalkerJob(view.detector, view.image_size, lens_file, view.thermal, view.camera)}
        return self._walkers[view]


def _watch_job(site: Site, cameras: list[int], test: WalkTest | None) -> Job:
    from edge.tools.setup.watch import WatchJob  # the detectors are slow to load, so not before they are needed

    return WatchJob(site, cameras, test)
