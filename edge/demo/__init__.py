"""A built-in street: its simulation, its pictures, and the run that takes them to a signal controller."""

from pathlib import Path

SITE_FILE = Path(__file__).with_name("street.yaml")
