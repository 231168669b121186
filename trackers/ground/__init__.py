"""The ground plane: camera model, occluder shadows and occupancy."""
