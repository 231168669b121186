"""The site file: one model for each section, and the loader that says where a file is wrong."""

from edge.config.load import load_camera_site, load_site
from edge.config.site import CameraSite, Site

__all__ = ["CameraSite", "Site", "load_camera_site", "load_site"]
