"""What the page can ask for. Each public method is one request, from JSON to JSON."""

from pathlib import Path
from typing import Any

from edge import InputError
from edge.config.detector import MODEL_NAMES
from edge.tools.setup.board import Board
from edge.tools.setup.draft import Plain
from edge.tools.setup.editor import Editor
from edge.tools.setup.jobs import Jobs

SERVICE_FILE = Path("/etc/kerbwatch/site.yaml")


class Desk:
    def __init__(self, editor: Editor, board: Board, source: str | None = None) -> None:
        """`source` is shown in place of the file's first camera, or becomes that camera if it has no source."""
        self._editor, self._board = editor, board
        self._revision, self._author = 0, None  # of the draft; the author is one load of the page
        self._previous: Path | None = None
        self._stand_ins: dict[tuple[int, int | None], int] = {}  # the link to show, by camera and its own link
        if source:
            draft, link = editor.draft.model_dump(), editor.links.changed(None, {"source": source})
            first = draft["cameras"][0]
            if editor.links[first["link"]].get("source"):
                self._stand_ins[first["id"], first["link"]] = link
            else:
                first["link"] = link
                editor.edit(draft)
        self._jobs = Jobs(editor, board, self._stand_ins)
        requests = (self.state, self.draft, self.hold, self.connect, self.job, self.walk, self.save, self.reopen)
        self.actions = {each.__name__: each for each in requests}

    def close(self) -> None:
        self._jobs.close()

    def state(self, _: Plain) -> Plain:
        editor = self._editor
        sources = {}
        for camera in editor.draft.cameras:
            stand_in = self._stand_ins.get((camera.id, camera.link))
            sources[camera.id] = editor.links.public(camera.link) | {"stand_in": editor.links.public(stand_in)["shown"]}
        return {
            "file": str(editor.path.absolute()),
            "service_file": str(SERVICE_FILE),
            "previous": self._previous and str(self._previous),
            "models": MODEL_NAMES,
            "sources": sources,
            "draft": editor.draft.model_dump(mode="json"),
            "revision": self._revision,
            "author": self._author,
            "opening": editor.openings,
            "review": editor.review.told(),
            "unsaved": editor.unsaved,
            "changed_on_disk": editor.changed_on_disk,
        }

    def draft(self, request: Plain) -> Plain:
        """An edit that was made on another page's old draft is not taken."""
        self.hold(request)
        if self._is_stale(request):
            return self.state({}) | {"stale": True}
        self._editor.edit(request.get("draft", {}))
        return self._changed(request.get("author"))

    def hold(self, request: Plain) -> Plain:
        self._editor.links.hold(request.get("secrets", {}))
        return {}

    def connect(self, request: Plain) -> Plain:
        """Gives the number of a source and login. Asking for the same again is the way to try again."""
        links = self._editor.links
        link = links.changed(request.get("link"), request | links.held(request.get("held")))
        self._jobs.retry(link)
        return {"link": link}

    def job(self, request: Plain) -> Plain:
        self._jobs.choose(request.get("job"), request.get("camera"))
        return {}

    def walk(self, request: Plain) -> Plain:
        return self._jobs.walk(request)

    def save(self, request: Plain) -> Plain:
        if self._is_stale(request):
            raise InputError("Not saved: the site has been changed on another page. Look it over, and save again.")
        openings = self._editor.openings
        self._previous = self._editor.save(overwrite=request.get("overwrite") is True)
        return self._changed(self._author if self._editor.openings == openings else None)

    def reopen(self, _: Plain) -> Plain:
        self._editor.open()
        return self._changed(None)

    def _is_stale(self, request: Plain) -> bool:
        """The last author may have missed the answer to their own edit."""
        is_author = self._author is not None and request.get("author") == self._author
        return request.get("revision") != self._revision and not is_author

    def _changed(self, author: Any) -> Plain:
        self._revision, self._author = self._revision + 1, author
        self._jobs.follow_draft()
        self._board.announce(self._revision)
        return self.state({})
