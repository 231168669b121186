"""Whether the unit can see each crossing. "Nobody there" is said only while it can."""
