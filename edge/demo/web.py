"""The setup page's live view, on the demo street. Nothing in it can be edited."""

import contextlib
from collections.abc import Iterator

from edge.config import Site
from edge.demo import SITE_FILE
from edge.pipeline import Pipeline
from edge.rules.result import Result
from edge.sinks.base import Sink
from edge.tools.setup.board import Board
from edge.tools.setup.editor import Editor
from edge.tools.setup.server import serving
from edge.tools.setup.watch import Observer


class LiveView(Sink):
    def __init__(self, site: Site, board: Board) -> None:
        self._board, self._observer = board, Observer(site)

    def start(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline

    def write(self, result: Result) -> None:
        if result.frame:
            self._observer.observe(result)
            if self._board.watched:
                self._board.post(self._observer.report(self._pipeline))
                self._board.show(0, result.frame.image)


@contextlib.contextmanager
def live_view() -> Iterator[tuple[str, Sink]]:
    """The page's address, and the sink that feeds it."""
    board, editor = Board(), Editor(SITE_FILE)
    site = editor.review.site
    assert site is not None
    state = {"draft": editor.draft.model_dump(mode="json"), "review": editor.review.told(), "revision": 0}
    with serving(board, {"state": lambda _: state}) as url:
        yield url, LiveView(site, board)
