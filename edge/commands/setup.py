"""`kerbwatch setup`."""

import contextlib
import os
import signal
import threading
from pathlib import Path
from urllib.parse import urlsplit

import click

from edge import InputError


@click.command("setup")
@click.argument("site_file", metavar="SITE", type=click.Path(path_type=Path, dir_okay=False))
@click.option("--source", metavar="SOURCE", help="Show this camera or recording. Saved only if SITE names no camera.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to serve on; 0.0.0.0 for a phone.")
@click.option("--port", type=click.IntRange(0, 65535), default=8765, show_default=True, help="0 takes any free one.")
def command(site_file: Path, source: str | None, host: str, port: int) -> None:
    """Serve the page that calibrates a camera and draws a site.

    SITE need not exist. It is written only when you press Save.
    """
    if not os.path.isdir(site_file.absolute().parent):
        raise InputError(f"there is no folder {site_file.absolute().parent} to hold {site_file.name}")

    from edge.tools.setup.board import Board
    from edge.tools.setup.desk import Desk
    from edge.tools.setup.editor import Editor
    from edge.tools.setup.guard import is_loopback
    from edge.tools.setup.server import serving

    if source and source not in ("picamera2", "jetson") and ":/" not in source and "@" not in source:
        source = os.path.abspath(source)  # typed in a shell, so it starts there and not at the site file
    _borrow_models()
    board, editor = Board(), Editor(site_file)
    with contextlib.closing(Desk(editor, board, source)) as desk, serving(board, desk.actions, host, port) as url:
        stop = threading.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: stop.set())
        click.echo(f"Open {url}")
        if is_loopback(host):
            port = urlsplit(url).port or port
            click.echo(f"From another computer, first run: ssh -L {port}:localhost:{port} USER@THIS-UNIT")
        else:
            click.echo("The page is not encrypted: use it only on a network that you trust.")
        if not os.access(folder := site_file.resolve().parent, os.W_OK):
            click.echo(f"warning: this user cannot write in {folder}, so Save will fail", err=True)
        click.echo("Ctrl-C stops it and lets go of the camera.")
        while not stop.wait(0.5):
            pass
    if editor.unsaved:
        click.echo(f"The last changes were not saved to {site_file}.")


def _borrow_models() -> None:
    """A unit on a pole has no internet, but its service has the model. Checksums are verified at each use."""
    from edge.daemon.installed import CACHE
    from edge.detectors.models import cache_folder

    with contextlib.suppress(OSError):
        for model in (CACHE / "models").glob("*.onnx"):
            if not os.path.lexists(own := cache_folder() / "models" / model.name):
                own.parent.mkdir(parents=True, exist_ok=True)
                own.symlink_to(model)
