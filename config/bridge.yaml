# For `kerbwatch bridge`, which carries calls to a signal controller. docs/bridge.md explains each key.

mqtt: {host: localhost, port: 1883}  # as in a site file

# For a controller that speaks NTCIP 1202. Delete this section, and each `phase`, if it takes contacts only.
ntcip:
  host: controller.example
  port: 161
  version: 1                # or 2c; or 3, with username, auth_password_file and privacy_password_file
  community_file: community # holds the write community alone; or `community: '...'`

crossings:
  - from: [high-street/north, library/south]  # site/crossing; a call from any is a call
    phase: 4                # called, and its walk and clearance are sent back
    # detector: 4           # actuate this pedestrian detector instead of calling the phase
    occupied_detector: 5    # held while anyone is on the crossing; give it the option "presence"
    longer_detector: 6      # held for a slow walker; give it the option "alternate timing"

  # Contacts, by Broadcom pin number. A released coil is a call, so wire COM and NC.
  # - {from: [high-street/east], call_pin: 17, occupied_pin: 27, longer_pin: 23, walk_pin: 5}

# fault_pin: 24             # released in any fault or alarm
# pulse_pin: 22             # toggles while the bridge runs, for a watchdog relay
# active_low: true          # for a board whose relays pull in on a low pin
