"""The site file: one model for each section, and the loader that says where a file is wrong."""

from edge.config.load import load_site
from edge.config.site import Site

__all__ = ["Site", "load_site"]
