"""The street as it is built, in metres: x along the road, y away from the camera. street.yaml is a survey of it."""

import numpy as np

from trackers.ground.camera import Camera

NEAR_KERB_Y, CENTRE_Y, FAR_KERB_Y, SHOPS_Y = 0.0, 3.5, 7.0, 11.8
CROSSING_X = (0.0, 4.0)
STOP_LINE_X = (-2.2, 6.2)  # for the far lane, which runs towards +x, and for the near lane
SHELTER_X, SHELTER_Y, SHELTER_HEIGHT_M = (7.6, 11.4), (8.6, 9.7), 2.5
BUS_STOP_X = (7.0, 13.0)

IMAGE_SIZE = (960, 540)


def pole_camera(position_m: tuple[float, ...], aim_m: tuple[float, ...], focal_px: float) -> Camera:
    ahead = np.subtract(aim_m, position_m)
    right = np.cross(ahead, (0, 0, 1))
    axes = np.array([right, np.cross(ahead, right), ahead])
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    lens = np.array([[focal_px, 0, IMAGE_SIZE[0] / 2], [0, focal_px, IMAGE_SIZE[1] / 2], [0, 0, 1]])
    return Camera(lens @ np.column_stack([axes, -axes @ position_m]), IMAGE_SIZE)


CAMERA = pole_camera(position_m=(-1.5, -9.5, 6.5), aim_m=(3.1, 3.3, 0.0), focal_px=760)
