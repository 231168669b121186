"""Whether the camera can see, judged from its pictures and their times alone."""

from edge.trust.picture.checks import PictureChecks

__all__ = ["PictureChecks"]
