"""What one tile usually shows, and for how long it has shown something suspect."""

import numpy as np

from edge.trust.picture.tiles import TileView
from trackers.jit import kernel
from trackers.records import Single, dtype_of

LOST_HOLD_S, FIGURE_HOLD_S = 2.0, 1.5
TRODDEN_HOLD_S = 6.0  # an encoder leaves a smooth trail behind whatever passes, until its next key frame
RECENT_S = 3.0

LOST_SHARE, BACK_SHARE = 0.45, 0.65  # of the texture that is expected
SMOOTH_LEVELS, SMOOTH_SHARE = 2.0, 0.06  # of the span: more texture than that is other ground, not a blur
CLEAR_TEXTURE = 3.0  # more than an encoder's own grain
SAME_LEVEL = 0.12
BLACK, WHITE = 6.0, 240.0

FIGURE_SPAN = 30.0  # that clothes make against the ground
STANDING_SHARE = 0.2  # of the span, that someone who stands may change between looks
CRISP_SHARE, CRISP_OVER_NOISE = 0.37, 20.0

FIRST_LOOKS, QUICK_S, SLOW_S = 5, 15.0, 600.0  # in which the usual is learned


class Tile:
    looks: int  # from which the usual was learned
    calm_looks: int  # those of them with no traffic near, from which its texture was
    usual_level: Single
    usual_contrast: Single  # texture over level
    usual_span: Single  # over level
    usual_steepest: Single  # over level
    texture_sq: Single  # smoothed
    stirred: bool  # it changed in the last look
    traffic_s: Single  # ago, that something moved through it or beside it
    lost_s: Single  # for which its texture has been gone
    hold_s: Single  # after which that loss counts: never, if it had a harmless cause
    figure_s: Single  # for which something that walked in has stood in it
    soft_s: Single  # for which something with no sharp edge has
    behind_vehicle: bool
    obscured: bool


TILE = dtype_of(Tile)


@kernel
def texture(tile: Tile) -> float:
    return float(np.sqrt(max(tile.texture_sq, 0.0)))


@kernel
def expected_texture(tile: Tile, view: TileView) -> float:
    """Shade scales texture down, but glare adds none. No shade is black, so there a mask is suspected."""
    level = tile.usual_level if view.level < BLACK else min(view.level, tile.usual_level)
    return float(tile.usual_contrast * level)


@kernel
def time_loss(tile: Tile, view: TileView, kept_share: float, least_texture: float, step_s: float) -> None:
    expected = kept_share * expected_texture(tile, view)
    if tile.stirred or expected < least_texture or texture(tile) >= LOST_SHARE * expected:
        tile.lost_s = max(tile.lost_s - 2 * step_s, 0.0)
        return
    if tile.lost_s == 0:  # a van or a coat comes by moving, and is seldom the very shade of the ground
        same_level = level_as_usual(tile, view)
        tile.hold_s = LOST_HOLD_S if tile.traffic_s >= RECENT_S else TRODDEN_HOLD_S if same_level else np.inf
    if view.level > WHITE or (tile.lost_s > 1 and texture(tile) > SMOOTH_LEVELS + SMOOTH_SHARE * view.span):
        tile.hold_s = np.inf
    tile.lost_s = min(tile.lost_s + step_s, TRODDEN_HOLD_S + 1)


@kernel
def long_lost(tile: Tile) -> bool:
    return bool(tile.lost_s > 0 and tile.lost_s >= tile.hold_s - 1e-3 and not tile.obscured)


@kernel
def wiped_out(tile: Tile, view: TileView) -> bool:
    """A loss that only a blur explains: of clear texture, where nothing has passed, at the same level."""
    clear = expected_texture(tile, view) >= CLEAR_TEXTURE
    return bool(long_lost(tile) and clear and tile.hold_s == LOST_HOLD_S and level_as_usual(tile, view))


@kernel
def time_figure(tile: Tile, view: TileView, soft_width: float, step_s: float) -> None:
    """Soft shadows and wet reflections neither walk in, nor take the place of a sharp edge."""
    standing = view.span >= FIGURE_SPAN and view.change < STANDING_SHARE * view.span
    new = not span_as_usual(tile, view)
    figure = standing and new and (tile.figure_s > 0 or tile.traffic_s < RECENT_S)
    duller = view.steepest < 0.5 * tile.usual_steepest * view.level
    soft = view.span >= max(FIGURE_SPAN, soft_width * view.steepest)
    suspect = figure or tile.soft_s > 0 or (tile.stirred and duller)
    tile.figure_s = min(tile.figure_s + step_s, QUICK_S) if figure else 0.0
    tile.soft_s = (tile.soft_s + step_s if standing else step_s) if soft and suspect else 0.0


@kernel
def level_as_usual(tile: Tile, view: TileView) -> bool:
    return bool(abs(view.level - tile.usual_level) < SAME_LEVEL * tile.usual_level)


@kernel
def span_as_usual(tile: Tile, view: TileView) -> bool:
    return bool(view.span < 1.5 * tile.usual_span * view.level + 10)


@kernel
def learn(tile: Tile, view: TileView, least_texture: float, step_s: float) -> None:
    """Texture is learned slowly, so that only what is always there can be missed."""
    excused = tile.lost_s > 0 and tile.hold_s == np.inf
    if tile.stirred or (tile.lost_s > 0 and not excused) or 0 < tile.figure_s < QUICK_S:
        return
    if tile.soft_s >= QUICK_S:  # nothing beside it bore that out
        tile.soft_s = 0.0
    tile.looks = min(tile.looks + 1, FIRST_LOOKS)
    if tile.looks <= 0:
        tile.calm_looks = 0
        return
    level, first = max(view.level, 1.0), tile.looks < FIRST_LOOKS
    quickly = 1 / tile.looks if first else step_s / QUICK_S
    tile.usual_level += quickly * (view.level - tile.usual_level)
    tile.usual_span += quickly * (view.span / level - tile.usual_span)
    tile.usual_steepest += quickly * (view.steepest / level - tile.usual_steepest)
    contrast = texture(tile) / level
    if tile.calm_looks >= FIRST_LOOKS - 1:
        contrast = min(contrast, 2 * tile.usual_contrast + least_texture / level)
        tile.usual_contrast += (quickly if excused else step_s / SLOW_S) * (contrast - tile.usual_contrast)
    elif tile.traffic_s < RECENT_S:  # it may be a passer-by's, or the ringing that an encoder leaves round one
        tile.calm_looks, tile.usual_contrast = 0, 0.0
    else:
        tile.calm_looks += 1
        tile.usual_contrast += (contrast - tile.usual_contrast) / tile.calm_looks


@kernel
def clear_if_seen(tile: Tile, view: TileView, soft_width: float, noise_levels: float) -> None:
    """A waiter's blur brings texture too, but with a span that the ground never had, or edges that are still soft."""
    still_soft = tile.soft_s > 0 and view.span >= max(FIGURE_SPAN, 0.8 * soft_width * view.steepest)
    textured = texture(tile) >= BACK_SHARE * tile.usual_contrast * view.level - 0.3
    ground_back = textured and span_as_usual(tile, view) and not (still_soft or tile.stirred or view.level < BLACK)
    crisp = view.crisp_share >= CRISP_SHARE and view.span > CRISP_OVER_NOISE * noise_levels
    if ground_back or crisp:
        release(tile, not ground_back)  # the ground may have changed, as under snow
        tile.usual_level = view.level


@kernel
def release(tile: Tile, learn_anew: bool) -> None:
    tile.obscured, tile.lost_s, tile.figure_s, tile.soft_s = False, 0.0, 0.0, 0.0
    if learn_anew:
        tile.looks = -1  # the next look's texture still straddles the change
