"""What the fusion keeps about each camera's track."""

import numpy as np

from trackers.arrays import Array
from trackers.jit import kernel
from trackers.records import dtype_of

CURRENT_S = 1.0  # for which a track that is missed still says where someone is
TENURE_S = 5.0  # from then on, a track's claim to an id grows no stronger


class Member:
    camera: int
    track: int  # its id in that camera
    earlier: int  # its row in the last update, or -1
    person: int  # whose it is; 0 until that is known
    tenure_s: float  # for which it has been seen as that person
    current: bool  # its camera has them in sight, but for a miss or two
    current_s: float  # without a break
    outdated: bool  # its camera has lost them, and another has seen them since
    silent: bool  # outdated, or of a camera that is not heeded: it only keeps their id
    empty_s: float  # of looks at where they should be, by all cameras, since any last saw them


MEMBER = dtype_of(Member)


@kernel
def line_up(tracks: Array, cameras: Array, heeded: Array, before: Array, step_s: float) -> Array:
    """A member for each track. `cameras` and `heeded` have a value for each."""
    members = np.zeros(len(tracks), MEMBER)
    for i in range(len(tracks)):
        track, member, earlier = tracks[i], members[i], _row_of(before, cameras[i], tracks[i].id, i)
        if earlier >= 0:
            members[i] = before[earlier]
        member.camera, member.track, member.earlier = cameras[i], track.id, earlier
        member.current = heeded[i] and track.id > 0 and (not track.hidden or track.unseen_s < CURRENT_S)
        member.current_s = member.current_s + step_s if member.current else 0.0
        member.tenure_s = min(member.tenure_s + step_s * (not track.hidden), TENURE_S)
        member.outdated &= not member.current
        member.silent = member.outdated or not heeded[i]
    return members


@kernel
def _row_of(members: Array, camera: int, track: int, likely: int) -> int:
    for step in range(len(members) if track else 0):
        row = (likely + step) % len(members)
        if members[row].track == track and members[row].camera == camera:
            return row
    return -1
