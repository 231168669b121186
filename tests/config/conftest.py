import pytest

from edge import InputError
from edge.config import load_site

CLEAN = """\
site: high-street
camera:
  source: rtsp://admin:hunter2@192.0.2.10/stream
  fps: 10
calibration:
  image_size: [1280, 720]
  points:
    - {pixel: [573, 506], ground: [0, 0]}
    - {pixel: [879, 388], ground: [4, 0]}
    - {pixel: [585, 205], ground: [4, 7]}
    - {pixel: [354, 255], ground: [0, 7]}
    - {pixel: [582, 701], ground: [-1, -2]}
    - {pixel: [1164, 335], ground: [8, -1]}
    - {pixel: [120, 252], ground: [-3, 9]}
occluders:
  - {name: sign, outline: [[745, 90], [785, 90], [785, 130], [745, 130]], foot: [762, 232]}
  - {name: cabinet, footprint: [[6, 8.5], [7.5, 8.5], [7.5, 9.2]], height: 1.6}
crossings:
  - name: north
    polygon: [[0, 0], [4, 0], [4, 7], [0, 7]]
    kerbs: [[[0, 0], [4, 0]], [[0, 7], [4, 7]]]
zones:
  - {name: bus-stop, polygon: [[5, -2], [7, -2], [7, -1]]}
lines:
  - {name: gate, points: [[5, 0], [5, -1.5]]}
mqtt: {host: localhost, port: 1883}
"""


class SiteFile:
    clean = CLEAN

    def __init__(self, path):
        self.path = path

    def write(self, old="", new=""):
        """The clean file with one change."""
        assert old in CLEAN
        self.path.write_bytes(CLEAN.replace(old, new).encode())
        return self.path

    def load(self, old="", new=""):
        return load_site(self.write(old, new))

    def error(self, old, new):
        with pytest.raises(InputError) as error:
            self.load(old, new)
        return str(error.value).replace(f"{self.path}:", "")


@pytest.fixture
def file(tmp_path):
    return SiteFile(tmp_path / "site.yaml")
