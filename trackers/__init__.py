"""The algorithms: arrays and times in, arrays out. No I/O."""
