"""`kerbwatch warm`."""

import hashlib
import logging
from pathlib import Path

import click

from edge import InputError
from edge.daemon.installed import as_service
from edge.daemon.storage import write_atomically


@click.command("warm")
@click.argument("site_files", metavar="[SITE]...", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--model",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="In place of a download.",
)
def command(site_files: tuple[Path, ...], model: Path | None) -> None:
    """Fetch the model and compile the kernels, for a quick start.

    With no SITE, this prepares the default model. It touches no camera or broker, so the daemon may be running.
    """
    logging.basicConfig(format="kerbwatch: %(message)s")
    logging.getLogger("edge").setLevel(logging.INFO)
    given = _known_model(model) if model else {}  # first, since the service may not be allowed to read the file
    with as_service():
        from edge.config import load_site
        from edge.config.detector import DetectorConfig
        from edge.demo import SITE_FILE

        sites = [load_site(path) for path in site_files]
        for name, content in given.items():
            _store(name, content)

        from edge.detectors import InCamera, create_detector
        from edge.pipeline import Pipeline

        for site in sites or [load_site(SITE_FILE).model_copy(update={"detector": DetectorConfig()})]:
            pipeline, backends = Pipeline(site), []
            for channel in pipeline.channels.values():
                # The running daemon holds a Hailo, whose kernels are those of the AI Camera.
                chip = channel.site.detector.compiled_for
                channel.detector = InCamera() if chip else create_detector(channel.site)
                backends.append(chip or channel.detector.backend)
            pipeline.warm()
            name = site.site if sites else site.detector.model
            click.echo(f"{name} is ready, on {', '.join(dict.fromkeys(backends))}")


def _known_model(path: Path) -> dict[str, bytes]:
    """The contents of a published model's files, by the publisher's names. Any second file lies beside the first."""
    from edge.detectors.models import SHA256

    digest = hashlib.sha256(_read(path)).hexdigest()
    files = next((files for files in SHA256.values() if digest in files.values()), None)
    if files is None:
        raise InputError(
            f"{path} is damaged, or is none of {', '.join(SHA256)}; a model of your own goes in detector.model"
        )
    contents = {}
    for name, sha256 in files.items():
        own = path if sha256 == digest else path.with_suffix(Path(name).suffix)
        contents[name] = _read(own)
        if hashlib.sha256(contents[name]).hexdigest() != sha256:
            raise InputError(f"{own} is damaged, or is not the publisher's {name}")
    return contents


def _read(path: Path) -> bytes:
    from edge.detectors.models import MAX_BYTES

    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _store(name: str, content: bytes) -> None:
    from edge.detectors.models import cached_path

    path = cached_path(name)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
