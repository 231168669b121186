# A Jetson with an IMX219 camera on its CSI port, watching one crossing. raspberry-pi.yaml explains the measurements,
# docs/cameras.md the camera and docs/hardware.md the GPU.

site: station-road

camera:
  source: jetson
  index: 0  # the CSI port
  sensor_mode: [3280, 1848]  # this sensor's full width at 16:9; its 1280x720 mode is a crop
  fps: 15

calibration:
  image_size: [1280, 720]
  points:
    - {pixel: [573, 506], ground: [0, 0]}
    - {pixel: [879, 388], ground: [4, 0]}
    - {pixel: [585, 205], ground: [4, 7]}
    - {pixel: [354, 255], ground: [0, 7]}
    - {pixel: [582, 701], ground: [-1, -2]}
    - {pixel: [1164, 335], ground: [8, -1]}
    - {pixel: [120, 252], ground: [-3, 9]}

# The GPU sees only the part of the picture that holds this, so a tight area gives each person more pixels.
area: [[-5, -4], [11, -4], [11, 12], [-5, 12]]

crossings:
  - name: north
    polygon: [[0, 0], [4, 0], [4, 7], [0, 7]]
    kerbs:
      - [[0, 0], [4, 0]]
      - [[0, 7], [4, 7]]

detector:
  model: person-vehicle-bike-detection-2001
  accelerator: tensorrt  # the first start builds an engine, which takes minutes; auto would fall back to the CPU

mqtt:
  host: localhost
