"""All that the tracker and the rules were told, and no pixels. docs/recording.md has the format."""

from edge.sinks.recording.reader import read_recording, segments_in
from edge.sinks.recording.recorder import Recorder
from edge.sinks.recording.sink import RecordingSink

__all__ = ["Recorder", "RecordingSink", "read_recording", "segments_in"]
