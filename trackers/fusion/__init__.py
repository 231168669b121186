"""Several cameras' tracks and occupancy maps, joined on the ground."""
