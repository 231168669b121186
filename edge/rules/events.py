"""What the rules say: events, and the states of places."""

from typing import Any

Event = dict[str, Any]  # `type`, `t`, and the fields of that type
State = dict[str, Any]  # the payload of one retained topic


def new_event(name: str, t_s: float, **fields: Any) -> Event:
    return {"type": name, "t": round(float(t_s), 3), **fields}
