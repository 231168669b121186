"""The annotated video: the picture beside a top view, over each crossing's state and the latest events."""

from edge.sinks.render.renderer import Renderer
from edge.sinks.render.video import VideoSink

__all__ = ["Renderer", "VideoSink"]
