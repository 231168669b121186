"""Whether the camera can see, judged from its pictures and their times alone."""

from edge.sight.watch import Sight

__all__ = ["Sight"]
