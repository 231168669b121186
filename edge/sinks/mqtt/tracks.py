"""The `tracks` payload."""

from typing import Any

from trackers.arrays import Array


def tracks_payload(t_s: float, tracks: Array | None) -> dict[str, Any]:
    """`tracks` is None when the unit cannot see, which must not read as an empty street."""
    if tracks is None:
        return {"t": round(float(t_s), 3), "tracks": None}
    people = tracks[tracks["located"]]
    columns = (people["id"], people["xy_m"].round(2), people["velocity_mps"].round(2), people["hidden"])
    rows = [
        {"track": track, "x": x, "y": y, "vx": vx, "vy": vy, "hidden": hidden}
        for track, (x, y), (vx, vy), hidden in zip(*(column.tolist() for column in columns))
    ]
    return {"t": round(float(t_s), 3), "tracks": rows}
