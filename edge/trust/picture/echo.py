"""Knows a frozen picture behind a rate-controlled encoder, by a key frame that repeats an earlier one.

A key frame depends on nothing but its picture and its quantisers. Of a frozen picture, it differs from the last only
because the rate control has chosen other quantisers, and before long that chooses the same again. Of a live one, the
noise tips some coefficient over a threshold, however coarse, and intra prediction spreads that to the blocks beyond.

A printed clock spreads in the same way, so that only the part of the picture that it does not reach may repeat. But
that part is whole, whereas the blocks of a live picture that come out the same by chance are scattered.
"""

from math import ceil, gcd, sqrt

import numpy as np

from trackers.arrays import Array
from trackers.jit import kernel

BLOCK_PX = 16
INNER_PX = 12  # which leaves out what deblocking takes from the later blocks, to the right and below
MOST_BLOCKS = 500
DETAIL_LEVELS = 12  # a block with less range, such as sky, a mask or a bar, may well come out the same twice
SQUARE, DETAILED_BLOCKS = 3, 7  # blocks a side, and how many of them must have detail for the square to count
REMEMBERED = 256  # key frames
SAME_SHARE, LEAST_SQUARES = 0.15, 12
# A rate control comes back after any number of key frames, or soon settles in a short cycle. Repeats only at multiples
# of a longer one come from the source, such as made footage that reuses its noise.
LONGEST_CYCLE = 3


class Echo:
    def __init__(self) -> None:
        self._checksums = np.empty((0, 0, 0), np.uint32)  # of each block, in each key frame, the newest first
        self._last: Array | None = None
        self._cycle = 0  # in key frames, of which every repeat's distance was a multiple

    def forget(self, key_frame: Array | None) -> None:
        """That key frame and all before it."""
        self._checksums, self._last, self._cycle = self._checksums[:0], key_frame, 0

    def repeats(self, key_frame: Array | None) -> bool:
        """A key frame repeats an earlier one if enough whole squares of detailed blocks are the same, bit for bit."""
        if key_frame is None or key_frame is self._last:
            return False
        self._last, (checksums, detailed) = key_frame, _describe(_blocks(key_frame))
        same_size = self._checksums.shape[1:] == checksums.shape
        earlier = self._checksums if same_size else np.empty((0, *checksums.shape), np.uint32)
        self._checksums = np.concatenate([checksums[None], earlier[: REMEMBERED - 1]])
        same, squares = _same_squares(earlier, checksums, detailed)
        ago = 1 + np.flatnonzero(same >= max(SAME_SHARE * squares, LEAST_SQUARES))
        self._cycle = gcd(self._cycle, *ago.tolist())
        return len(ago) > 0 and self._cycle <= LONGEST_CYCLE


def _blocks(luma: Array) -> Array:
    """The pixels of an even spread of the encoder's blocks, by the block's row and column."""
    down, across = luma.shape[0] // BLOCK_PX, luma.shape[1] // BLOCK_PX
    grid = luma[: down * BLOCK_PX, : across * BLOCK_PX].reshape(down, BLOCK_PX, across, BLOCK_PX).swapaxes(1, 2)
    stride = max(ceil(sqrt(down * across / MOST_BLOCKS)), 1)
    return grid[::stride, ::stride, :INNER_PX, :INNER_PX].copy()


@kernel
def _describe(blocks: Array) -> tuple[Array, Array]:
    """Each block's checksum, by FNV-1a, and whether it has detail."""
    checksums, detailed = np.empty(blocks.shape[:2], np.uint32), np.empty(blocks.shape[:2], np.bool_)
    for row, column in np.ndindex(checksums.shape):
        checksum, darkest, brightest = 2166136261, 255, 0
        for pixel in blocks[row, column].ravel():
            level = int(pixel)
            checksum = (checksum ^ level) * 16777619 & 0xFFFFFFFF
            darkest, brightest = min(darkest, level), max(brightest, level)
        checksums[row, column], detailed[row, column] = checksum, brightest - darkest >= DETAIL_LEVELS
    return checksums, detailed


@kernel
def _same_squares(earlier: Array, checksums: Array, detailed: Array) -> tuple[Array, int]:
    """How many squares with detail are wholly as in each earlier key frame, and how many there are."""
    same, squares = np.zeros(len(earlier), np.int64), 0
    for top in range(checksums.shape[0] - SQUARE + 1):
        for left in range(checksums.shape[1] - SQUARE + 1):
            if detailed[top : top + SQUARE, left : left + SQUARE].sum() >= DETAILED_BLOCKS:
                squares += 1
                for ago in range(len(earlier)):
                    for block in range(SQUARE**2):
                        row, column = top + block // SQUARE, left + block % SQUARE
                        if earlier[ago, row, column] != checksums[row, column]:
                            break
                    else:
                        same[ago] += 1
    return same, squares
