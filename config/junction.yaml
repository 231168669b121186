# Two network cameras on opposite sides of a road, so that no bus hides a kerb from both. A crossroads takes one on each
# corner, in the same way. raspberry-pi.yaml explains the measurements, and docs/cameras.md the rest.

site: market-street
time_zone: Europe/London  # for reports

# All that is in pixels goes under its camera. Every camera's marks are measured from one origin, on the same axes.
cameras:
  - name: south
    source: rtsp://south.camera.example/stream
    fps: 10
    calibration:
      image_size: [1280, 720]
      points:
        - {pixel: [538, 454], ground: [0, 0]}
        - {pixel: [753, 413], ground: [4, 0]}
        - {pixel: [618, 295], ground: [4, 7]}
        - {pixel: [458, 316], ground: [0, 7]}
        - {pixel: [891, 387], ground: [7, 0]}
        - {pixel: [725, 281], ground: [7, 7]}
        - {pixel: [323, 333], ground: [-3, 7]}
    occluders:
      - name: signal-head
        outline: [[426, 321], [454, 321], [454, 371], [426, 371]]
        foot: [459, 504]

  - name: north
    source: rtsp://north.camera.example/stream
    fps: 7  # cameras need not agree on a rate, or be synchronised
    calibration:
      image_size: [1280, 720]
      points:  # the same marks, where both can see them, make the cameras agree best
        - {pixel: [672, 308], ground: [0, 0]}
        - {pixel: [518, 327], ground: [4, 0]}
        - {pixel: [612, 460], ground: [4, 7]}
        - {pixel: [819, 423], ground: [0, 7]}
        - {pixel: [388, 342], ground: [7, 0]}
        - {pixel: [431, 493], ground: [7, 7]}
        - {pixel: [952, 399], ground: [-3, 7]}

# All that is in metres is given once.
area: [[-6, -4], [11, -4], [11, 12], [-6, 12]]

occluders:
  - {name: shelter, footprint: [[7, 9], [10, 9], [10, 10], [7, 10]], height: 2.4}

crossings:
  - name: main
    polygon: [[0, 0], [4, 0], [4, 7], [0, 7]]
    kerbs: [[[0, 0], [4, 0]], [[0, 7], [4, 7]]]

mqtt:
  host: localhost
