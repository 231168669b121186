# A Raspberry Pi with a camera module on a 5.5 m pole, watching one crossing. Copy this file, put in your own
# measurements, and run `kerbwatch check` on it. Units are metres, seconds and pixels.
# docs/site-file.md describes every key.

site: high-street  # topics start with kerbwatch/high-street/

camera:
  # For a USB camera, give its name from `ls /dev/v4l/by-id/`. For a network camera, give rtsp://192.0.2.10/stream
  # with a username and a password_file. docs/cameras.md describes each.
  source: picamera2
  fps: 10
  # rotation: 180  # degrees clockwise, for a camera that is not mounted upright

# Marks on the ground: where each is in the picture, and where the tape measure puts it.
# Any origin and axes will do. Here x runs along the near kerb and y across the road.
# Spread the marks over all the ground that matters. Four are enough, but with six a wrong one can be named.
calibration:
  image_size: [1280, 720]  # of the picture that the pixels were read from
  # lens: fit  # if straight kerbs look curved; needs eight or more points, or give an OpenCV calibration file
  points:
    - {pixel: [573, 506], ground: [0, 0]}  # the crossing's four corners
    - {pixel: [879, 388], ground: [4, 0]}
    - {pixel: [585, 205], ground: [4, 7]}
    - {pixel: [354, 255], ground: [0, 7]}
    - {pixel: [582, 701], ground: [-1, -2]}  # joints in the paving
    - {pixel: [1164, 335], ground: [8, -1]}
    - {pixel: [120, 252], ground: [-3, 9]}

# Where people are tracked. Take in the pavements, since a call comes earlier the longer someone has been seen.
# Leave it out to track on all visible ground.
area: [[-5, -4], [11, -4], [11, 12], [-5, 12]]

# Fixed things that people pass behind.
occluders:
  # Drawn on the picture. The foot is the pixel where it stands, which gives its distance.
  - {name: sign, outline: [[745, 90], [785, 90], [785, 130], [745, 130]], foot: [762, 232]}
  # Or measured on the ground.
  - {name: cabinet, footprint: [[6, 8.5], [7.5, 8.5], [7.5, 9.2], [6, 9.2]], height: 1.6}

crossings:
  - name: north  # its state is at kerbwatch/high-street/crossing/north
    polygon: [[0, 0], [4, 0], [4, 7], [0, 7]]  # the roadway that people cross
    kerbs:  # one polyline for each end that is watched
      - [[0, 0], [4, 0]]
      - [[0, 7], [4, 7]]

detector:
  # Downloaded once. docs/hardware.md lists the others; foreground needs no download; a path works too,
  # such as a .hef file for a Hailo or a .rpk file for the AI Camera.
  model: person-vehicle-bike-detection-2001

mqtt:
  host: localhost
  port: 1883
