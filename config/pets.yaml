# The video vtest.avi, from Debian's opencv-doc package or OpenCV's samples/data: people walking on a campus road.
# It is sequence S2.L1 of PETS 2009 (J. Ferryman and A. Shahrokni, University of Reading), and no part of Kerbwatch.
#
#   kerbwatch replay config/pets.yaml --video path/to/vtest.avi --render pets.mp4

site: pets

camera:
  source: vtest.avi  # beside this file
  fps: 7             # the true rate; the file says 10

# Seven pixels, with ground positions computed from the data set's camera calibration.
# The origin is a corner of the crossing below: x runs along the road, to the right, and y away from the camera.
calibration:
  image_size: [768, 576]
  points:
    - {pixel: [40, 200], ground: [-10.9, 4.8]}
    - {pixel: [330, 205], ground: [-2.5, 7.6]}
    - {pixel: [720, 170], ground: [5.7, 15.7]}
    - {pixel: [740, 400], ground: [11.0, -1.0]}
    - {pixel: [430, 330], ground: [5.1, -0.2]}
    - {pixel: [100, 400], ground: [2.0, -5.6]}
    - {pixel: [420, 550], ground: [9.0, -7.2]}

occluders:
  - {name: sign, outline: [[414, 203], [443, 203], [443, 243], [414, 243]], foot: [433, 392]}
  - {name: lamp-post, outline: [[424, 102], [430, 102], [438, 392], [429, 392]], foot: [433, 392]}

# No crossing is painted here. This one lies along the way that most people take, behind the lamp post.
crossings:
  - name: road
    polygon: [[0, 0], [6, 0], [6, 5], [0, 5]]
    kerbs:
      - [[0, 0], [0, 5]]
      - [[6, 0], [6, 5]]

detector:
  model: person-vehicle-bike-detection-2001
