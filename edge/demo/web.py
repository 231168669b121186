"""The setup page's live view, on the demo street. Nothing in it can be edited."""

import contextlib
from collections.abc import Iterator

from edge.config import CameraSite
from edge.config.document import Document
from edge.demo import SITE_FILE
from edge.pipeline import Pipeline
from edge.rules.result import Result
from edge.sinks.base import Sink
from edge.tools.setup.board import Board
from edge.tools.setup.draft import draft_of
from edge.tools.setup.review import review
from edge.tools.setup.server import serving
from edge.tools.setup.watch import Observer


class LiveView(Sink):
    def __init__(self, site: CameraSite, board: Board) -> None:
        self._board, self._observer = board, Observer(site.ground)

    def start(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline

    def write(self, result: Result) -> None:
        if result.frame:
            self._observer.observe(result)
            if self._board.watched:
                self._board.post(result.frame.image, self._observer.report(self._pipeline))


@contextlib.contextmanager
def live_view() -> Iterator[tuple[str, Sink]]:
    """The page's address, and the sink that feeds it."""
    board, document = Board(), Document(SITE_FILE)
    site, verdict = review(document)
    assert site is not None
    state = {"draft": draft_of(document.data), "review": verdict}
    with serving(board, {"state": lambda _: state}) as url:
        yield url, LiveView(site, board)
