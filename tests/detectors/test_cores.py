"""A power mode that takes cores offline. scripts/test-arm64 tries the real library that way."""

import os
import subprocess
import sys

import pytest

from edge.detectors import cores
from edge.tools.doctor import system

OPENS = """
import pathlib, sys
from edge import InputError
from edge.detectors import cores
cores.CORES = pathlib.Path(sys.argv[1])
try:
    import edge.pipeline, edge.detectors.runtime
except InputError as error:
    sys.exit(str(error))
"""


@pytest.fixture
def board(tmp_path, monkeypatch):
    (tmp_path / "online").write_text("0-3\n")
    (tmp_path / "present").write_text("0-5\n")
    monkeypatch.setattr(cores, "CORES", tmp_path)
    return tmp_path


def test_a_build_that_aborts_on_import_gives_a_message_instead(board):
    (board / "onnxruntime.py").write_text(
        "import os, resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); os.abort()"
    )
    environment = os.environ | {"PYTHONPATH": f"{board}:{os.environ.get('PYTHONPATH', '')}"}
    result = subprocess.run([sys.executable, "-c", OPENS, board], env=environment, capture_output=True, text=True)
    assert result.returncode == 1 and "only cores 0-3 of 0-5 are online, and this onnxruntime aborts" in result.stderr


def test_a_build_that_survives_is_used_and_doctor_notes_the_cores(board, monkeypatch):
    (board / "onnxruntime.py").touch()
    monkeypatch.setenv("PYTHONPATH", str(board))
    cores.try_onnxruntime()
    assert ["0-3 of 0-5" in finding.text for finding in system.cores()] == [True]
    (board / "online").write_text("0-5\n")
    assert not list(system.cores())
