"""Whether vehicles hide a crossing's kerbs."""

import numpy as np

from edge.rules.geometry import Layout
from edge.rules.people import Held
from trackers.arrays import Array
from trackers.ground.camera import Camera
from trackers.jit import kernel

CHEST_M = 1.2  # whoever shows from here up can be found
BACK_M, PLACES = 0.6, 12  # where people would stand
HIDDEN_SHARE = 1 / 3
LONGEST_STEP_S = 1.0  # a gap between frames says nothing of what stood there
SETTLE_S = 2.0  # in clear view, during which those who came meanwhile are found and seen to be waiting


class Hiding:
    def __init__(self) -> None:
        self._vehicles_ltrb = np.empty((0, 4))
        self._hidden_s, self._t_s = 0.0, 0.0
        self._clear = Held()

    def aim(self, camera: Camera, layout: Layout, kerbs: int) -> None:
        self._camera = camera
        places_m = [layout.waiting_places(kerb, BACK_M, PLACES)[0] for kerb in range(kerbs)]
        self._figures = np.array([self._figure(xy_m) for xy_m in places_m])
        _worst_share(self._figures, self._vehicles_ltrb)  # compiles now, not when the first bus comes

    def hidden_s(self, t_s: float, vehicles_ltrb: Array) -> float:
        """For how long a kerb has been hidden. A glimpse of it, or a frame that misses the bus, is no fresh start."""
        hidden = len(vehicles_ltrb) > 0 and _worst_share(self._figures, vehicles_ltrb) >= HIDDEN_SHARE
        if self._clear(not hidden, t_s, SETTLE_S):
            self._hidden_s = 0.0
        elif hidden:
            self._hidden_s += min(t_s - self._t_s, LONGEST_STEP_S)
        self._vehicles_ltrb, self._t_s = vehicles_ltrb, t_s
        return self._hidden_s

    def hides(self, x_m: float, y_m: float) -> bool:
        """Whether a vehicle now hides someone who stands there."""
        vehicles = self._vehicles_ltrb
        return len(vehicles) > 0 and _worst_share(self._figure(np.array([[x_m, y_m]]))[None], vehicles) > 0

    def _figure(self, xy_m: Array) -> Array:
        """The pixel of the chest, and the row of the feet."""
        return np.column_stack([self._camera.to_pixel(xy_m, CHEST_M), self._camera.to_pixel(xy_m)[:, 1]])


@kernel
def _worst_share(figures: Array, vehicles_ltrb: Array) -> float:
    """The largest share of any kerb's places that lie behind a vehicle. The lower in the picture is the nearer."""
    worst = 0
    for kerb in figures:
        hidden = 0
        for place in kerb:
            for box in vehicles_ltrb:
                if box[0] <= place[0] <= box[2] and box[1] <= place[1] and place[2] < box[3]:
                    hidden += 1
                    break
        worst = max(worst, hidden)
    return worst / figures.shape[1]
