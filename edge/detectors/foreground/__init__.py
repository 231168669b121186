"""People from background subtraction, with no weights."""
