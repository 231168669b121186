"""All that the tracker and the rules were told, and no pixels. docs/recording.md has the format."""

from edge.recording.reader import read_recording, segments_in
from edge.recording.recorder import Recorder

__all__ = ["Recorder", "read_recording", "segments_in"]
