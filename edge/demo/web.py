"""The setup page's live view, on the demo street. Nothing in it can be edited."""

import contextlib
from collections.abc import Iterator

from edge.config.document import Document
from edge.daemon import serve as daemon
from edge.demo import SITE_FILE
from edge.pipeline import Pipeline, Result
from edge.tools.setup.board import Board
from edge.tools.setup.draft import draft_of
from edge.tools.setup.review import review
from edge.tools.setup.server import serving
from edge.tools.setup.watch import Observer


@contextlib.contextmanager
def live_view() -> Iterator[tuple[str, daemon.Observer]]:
    """The page's address, and what the daemon is to call after each frame."""
    board, document = Board(), Document(SITE_FILE)
    site, verdict = review(document)
    assert site is not None
    state = {"draft": draft_of(document.data), "review": verdict}
    observer = Observer(site.ground)

    def observe(pipeline: Pipeline, result: Result) -> None:
        observer.observe(result)
        if board.watched:
            board.post(result.frame.image, observer.report(pipeline))

    with serving(board, {"state": lambda _: state}) as url:
        yield url, observe
