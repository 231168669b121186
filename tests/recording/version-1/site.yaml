# The built-in street, as a technician would describe it. x runs along the road, and y away from the camera.
site: demo-street

camera:
  fps: 10

calibration:
  image_size: [960, 540]
  points:
    - {pixel: [359, 390], ground: [0, 0]}         # the crossing's corners
    - {pixel: [599, 343], ground: [4, 0]}
    - {pixel: [463, 203], ground: [4, 7]}
    - {pixel: [297, 224], ground: [0, 7]}
    - {pixel: [198, 309], ground: [-2.2, 3.5]}    # the inner end of a stop line
    - {pixel: [769, 165], ground: [13, 7]}        # the kerb by the bus stop

area: [[-6, -4.5], [8, -4.5], [17, 5], [17, 11.6], [-6, 11.6]]

occluders:
  - {name: shelter, footprint: [[7.6, 8.6], [11.4, 8.6], [11.4, 9.7], [7.6, 9.7]], height: 2.5}
  - {name: far-signal, outline: [[468, 75], [485, 75], [488, 110], [471, 110]], foot: [478, 196]}
  - {name: near-signal, outline: [[255, 225], [283, 221], [290, 277], [263, 281]], foot: [294, 417]}

crossings:
  - name: main
    polygon: [[0, 0], [4, 0], [4, 7], [0, 7]]
    kerbs: [[[0, 0], [4, 0]], [[0, 7], [4, 7]]]

zones:
  - {name: bus-stop, polygon: [[7, 7.1], [13, 7.1], [13, 8.5], [7, 8.5]], linger: true}

detector:
  model: foreground
