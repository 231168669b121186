"""What the page can ask for. Each public method is one request, from JSON to JSON."""

from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from edge import InputError
from edge.config import CameraSite
from edge.config.camera import CameraConfig
from edge.config.detector import MODEL_NAMES
from edge.config.load import folder_of
from edge.sources import open_camera, public_name
from edge.tools.setup.board import Board
from edge.tools.setup.draft import Plain
from edge.tools.setup.editor import Editor
from edge.tools.setup.feed import Feed, Job, Order

SERVICE_FILE = Path("/etc/kerbwatch/site.yaml")
CAMERA_KEYS = ("source", "username", "password", "rotation", "fps")


class Desk:
    def __init__(self, editor: Editor, board: Board, source: str | None = None) -> None:
        """`source` is shown in place of the file's camera, or becomes its camera if it has none."""
        self._editor = editor
        self._stand_in = source if editor.camera.source else None
        if source and not self._stand_in:
            editor.choose_camera({"source": source})
        self._opened: Any = None
        self._watched: Any = None  # the site that the running pipeline was made from
        self._camera()  # refuses a bad source before there is a thread
        self.actions = {each.__name__: each for each in (self.state, self.draft, self.camera, self.job, self.save)}
        self._feed = Feed(board)
        self._open()

    def close(self) -> None:
        self._feed.close()

    def state(self, _: Plain) -> Plain:
        editor = self._editor
        return {
            "file": str(editor.path.absolute()),
            "service_file": str(SERVICE_FILE),
            "models": MODEL_NAMES,
            "camera": editor.public_camera() | {"stand_in": self._stand_in and public_name(self._stand_in)},
            "draft": editor.draft,
            "review": editor.review,
            "unsaved": editor.unsaved,
        }

    def draft(self, draft: Plain) -> Plain:
        self._editor.edit(draft)
        self._open()
        if self._watched is not None and self._watched != self._editor.draft:
            self.job({"job": "watch"})
        return self.state({})

    def camera(self, changes: Plain) -> Plain:
        self._editor.choose_camera({key: changes[key] and str(changes[key]) for key in CAMERA_KEYS if key in changes})
        if "source" in changes:
            self._stand_in = None
        self._opened = None  # also the way to try again
        self._open()
        return self.state({})

    def job(self, request: Plain) -> Plain:
        kind, site = request.get("job"), self._editor.site
        self._watched = self._editor.draft if kind == "watch" else None
        if kind == "watch" and site:
            self._feed.order = Order(partial(_watch_job, site))
        elif kind == "walkers":
            self._feed.order = Order(self._walker_job, one_pass=True)
        else:
            self._feed.order = None
        return {}

    def save(self, _: Plain) -> Plain:
        previous = self._editor.save()
        return self.state({}) | {"previous": previous and str(previous)}

    def _camera(self) -> CameraConfig:
        camera = self._editor.camera
        if self._stand_in is None:
            return camera
        try:  # without the site's login, which is for the site's camera
            return CameraConfig(source=self._stand_in, fps=camera.fps, rotation=camera.rotation)
        except ValidationError as error:
            raise InputError(f"--source: {error.errors()[0]['msg'].removeprefix('Value error, ')}") from None

    def _open(self) -> None:
        camera, detector = self._camera(), self._editor.detector()
        network = detector if detector and detector.compiled_for == "imx500" and not self._stand_in else None
        if camera.source and (camera, network) != self._opened:
            self._opened = camera, network
            self._feed.opener = partial(open_camera, camera, self._image_size(), None, network)

    def _image_size(self) -> tuple[int, int] | None:
        calibration = self._editor.draft["calibration"]
        return tuple(calibration["image_size"]) if calibration["points"] and "image_size" in calibration else None

    def _walker_job(self) -> Job:
        from edge.tools.setup.walkers import WalkerJob

        calibration, detector = self._editor.draft["calibration"], self._editor.detector()
        if detector is None or "image_size" not in calibration:
            raise InputError("choose a camera and a detector first")
        lens = calibration.get("lens", "fit")
        lens_file = None if lens == "fit" else str(folder_of(self._editor.path)["folder"] / Path(lens).expanduser())
        return WalkerJob(detector, tuple(calibration["image_size"]), lens_file)


def _watch_job(site: CameraSite) -> Job:
    from edge.tools.setup.watch import WatchJob  # numba is slow to load, so not before it is needed

    return WatchJob(site)
