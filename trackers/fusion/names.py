"""Gives each group of tracks its person's id."""

import numpy as np

from trackers.arrays import Array
from trackers.fusion.pairs import likeness
from trackers.jit import kernel
from trackers.multi.assignment import assign


@kernel
def name(tracks: Array, members: Array, groups: Array, last_id: int) -> int:
    """The id that its tracks have had longest, or that of someone lost there, or a new one. Returns the last given."""
    names = np.zeros(len(members), np.int64)  # by each group's first row
    _keep(members, groups, names)
    _take_over(tracks, members, groups, names)
    for i in range(len(members)):
        member, first = members[i], groups[i]
        if member.current and not names[first]:
            names[first] = last_id = last_id + 1
        if member.current and member.person != names[first]:
            member.person, member.tenure_s = names[first], 0.0
    return last_id


@kernel
def _keep(members: Array, groups: Array, names: Array) -> None:
    """The strongest claims are met first. Of two ids with equal claims, the older stays."""
    claims = np.zeros(len(members))
    for i in range(len(members)):
        for j in range(len(members) if members[i].current and members[i].person else 0):
            if groups[j] == groups[i] and members[j].person == members[i].person:
                claims[i] += 1 + members[j].tenure_s + 1e-3 / members[j].person
    for i in np.argsort(-claims):
        if claims[i] and not names[groups[i]] and members[i].person not in names:
            names[groups[i]] = members[i].person


@kernel
def _take_over(tracks: Array, members: Array, groups: Array, names: Array) -> None:
    """One camera's newcomer may be whom another has lost. Within one camera, its own tracker knows better."""
    newcomers = [i for i in range(len(members)) if members[i].current and groups[i] == i and not names[i]]
    lost = [j for j in range(len(members)) if members[j].person and not (members[j].current or members[j].silent)]
    gains = np.zeros((len(newcomers), len(lost)))
    for row, first in enumerate(newcomers):
        own = np.flatnonzero(groups == first)
        for column, j in enumerate(lost):
            for i in own:
                if members[i].camera != members[j].camera and members[j].person not in names:
                    gains[row, column] += likeness(tracks[i], tracks[j]) / len(own)
    chosen = assign(gains)
    for k in range(chosen.shape[1]):
        row, column = chosen[0, k], chosen[1, k]
        if gains[row, column] > 0 and members[lost[column]].person not in names:
            names[newcomers[row]] = members[lost[column]].person
