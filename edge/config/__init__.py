"""The site file: one model for each section, and the loader that says where a file is wrong.

These names load on first use, since they bring numpy and OpenCV, and subscribers use only the plainer modules here.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from edge.config.load import load_camera_site, load_site
    from edge.config.site import CameraSite, Site

__all__ = ["CameraSite", "Site", "load_camera_site", "load_site"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    return getattr(importlib.import_module("edge.config.load" if name.islower() else "edge.config.site"), name)
