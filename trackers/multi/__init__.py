"""The occlusion-geodesic tracker. It follows people on the ground, and never revises what it has reported.

    tracker = Tracker(site.ground)  # from trackers.multi.tracker
    expected = tracker.predict(t_s)  # where to look
    tracks = tracker.update(Detections(boxes_ltrb, scores))
    people = tracks[tracks["id"] > 0]  # the rest are candidates
    tracker.occupancy().at(xy_m)  # HIDDEN, FREE or OCCUPIED

Ground is FREE only where a look would have shown over half of a person.
"""
