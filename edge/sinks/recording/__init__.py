"""All that the tracker and the rules were told, and no pixels. docs/recording.md has the format."""

from edge.sinks.recording.reader import read_recording, segments_in
from edge.sinks.recording.recorder import Recorder

__all__ = ["Recorder", "read_recording", "segments_in"]
