"""Knows a frozen picture behind a rate-controlled encoder, by a key frame that repeats an earlier one.

A key frame depends on nothing but its picture and its quantisers. Of a frozen picture, it differs from the last only
because the rate control has chosen other quantisers, and before long that chooses the same again. Of a live one, the
noise tips some coefficient over a threshold, however coarse, and intra prediction spreads that to the blocks beyond.
"""

from math import ceil, gcd, sqrt
from zlib import crc32

import numpy as np

from trackers.arrays import Array

BLOCK_PX = 16
INNER_PX = 12  # which leaves out what deblocking takes from the later blocks, to the right and below
MOST_BLOCKS, LEAST_BLOCKS = 500, 40
DETAIL_LEVELS = 12  # a block with less range, such as sky, a mask or a bar, may well come out the same twice
REMEMBERED = 256  # key frames
SAME_SHARE = 0.5  # live pictures reach a third, with a noise of only half a level behind a starved encoder
# A rate control comes back after any number of key frames, or soon settles in a short cycle. Repeats only at multiples
# of a longer one come from the source, such as made footage that reuses its noise.
LONGEST_CYCLE = 3


class Echo:
    def __init__(self) -> None:
        self._checksums = np.empty((0, 0), np.uint32)  # of each block, in each key frame, the newest first
        self._last: Array | None = None
        self._cycle = 0  # in key frames, of which every repeat's distance was a multiple

    def forget(self, key_frame: Array | None) -> None:
        """That key frame and all before it."""
        self._checksums, self._last, self._cycle = self._checksums[:0], key_frame, 0

    def repeats(self, key_frame: Array | None) -> bool:
        """A key frame repeats an earlier one if most of its detailed blocks are the same, bit for bit."""
        if key_frame is None or key_frame is self._last:
            return False
        self._last, blocks = key_frame, _blocks(key_frame)
        checksums = np.array([crc32(block) for block in blocks], np.uint32)
        earlier = self._checksums if self._checksums.shape[1] == len(blocks) else np.empty((0, len(blocks)), np.uint32)
        self._checksums = np.vstack([checksums, earlier[: REMEMBERED - 1]])
        detailed = np.ptp(blocks, axis=1) >= DETAIL_LEVELS
        same = ((earlier == checksums) & detailed).sum(1)
        ago = 1 + np.flatnonzero(same >= max(SAME_SHARE * detailed.sum(), LEAST_BLOCKS))
        self._cycle = gcd(self._cycle, *ago.tolist())
        return 0 < self._cycle <= LONGEST_CYCLE


def _blocks(luma: Array) -> Array:
    """The pixels of an even spread of the encoder's blocks, one block a row."""
    down, across = luma.shape[0] // BLOCK_PX, luma.shape[1] // BLOCK_PX
    grid = luma[: down * BLOCK_PX, : across * BLOCK_PX].reshape(down, BLOCK_PX, across, BLOCK_PX).swapaxes(1, 2)
    stride = max(ceil(sqrt(down * across / MOST_BLOCKS)), 1)
    return np.ascontiguousarray(grid[::stride, ::stride, :INNER_PX, :INNER_PX]).reshape(-1, INNER_PX**2)
