"""Whether the camera can see, judged from its pictures, their times, and the people tracked in them."""

from edge.trust.picture.checks import PictureChecks

__all__ = ["PictureChecks"]
