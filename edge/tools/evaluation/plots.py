"""The two plots that each benchmark's papers show."""

import math
from pathlib import Path
from typing import Any

from edge import InputError
from edge.tools.evaluation.single import Scores
from trackers.arrays import Array
from trackers.metrics import otb

FORMATS = (".png", ".svg", ".pdf")
RELIABILITY_FRAMES = 100


class Plots:
    def __init__(self, path: Path) -> None:
        """Made before the run, so that a mistake costs none of it."""
        if path.suffix.lower() not in FORMATS:
            raise InputError(f"cannot draw {path}: its name must end in one of {', '.join(FORMATS)}")
        if not path.parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {path.parent}")
        try:
            from matplotlib.figure import Figure
        except ImportError:
            raise InputError("--plot needs matplotlib: install kerbwatch[plots]") from None
        self._path, self._figure = path, Figure((12, 5), layout="constrained")
        self._left, self._right = self._figure.subplots(1, 2)

    def draw_otb(self, totals: Scores, curves: dict[str, tuple[Array, ...]]) -> None:
        panels = (self._left, "success", otb.OVERLAPS), (self._right, "precision", otb.DISTANCES_PX)
        for kind, (axes, measure, thresholds) in enumerate(panels):
            for spec, style in _ranked(totals, measure):
                axes.plot(thresholds, curves[spec][kind], **style)
        self._left.set(title="Success", xlabel="Overlap threshold", ylabel="Share of frames", xlim=(0, 1))
        self._right.set(title="Precision", xlabel="Centre error threshold (pixels)", xlim=(0, otb.DISTANCES_PX[-1]))
        self._save()

    def draw_vot(self, totals: Scores, curves: dict[str, Array], typical: tuple[int, int], mean_length: float) -> None:
        for spec, style in _ranked(totals, "eao"):
            reliability = math.exp(-RELIABILITY_FRAMES * totals[spec]["robustness"] / mean_length)
            marker = "o" if style["linestyle"] == "-" else "s"
            self._left.plot(
                reliability, totals[spec]["accuracy"], marker, color=style["color"], label=spec, clip_on=False
            )
            self._right.plot(range(1, len(curves[spec]) + 1), curves[spec], **style)
        self._right.axvspan(*typical, color="0.9", zorder=0)
        chance = f"Chance of {RELIABILITY_FRAMES} frames without a failure"
        self._left.set(title="Accuracy and robustness", xlabel=chance, ylabel="Accuracy", xlim=(0, 1))
        self._right.set(title="Expected overlap", xlabel="Length of run (frames)")
        self._save()

    def _save(self) -> None:
        for axes in (self._left, self._right):
            axes.set_ylim(0, 1)
            axes.grid(alpha=0.3)
            axes.legend(fontsize="small", ncols=2)
        try:
            self._figure.savefig(self._path)
        except OSError as error:
            raise InputError(f"cannot write {self._path}: {error.strerror}") from None


def _ranked(totals: Scores, measure: str) -> list[tuple[str, dict[str, Any]]]:
    """Best first, each tracker in the same style in every plot."""
    styles = {
        spec: {"color": f"C{n % 10}", "linestyle": "-" if n < 10 else "--", "label": f"{spec} [{row[measure]:.3f}]"}
        for n, (spec, row) in enumerate(totals.items())
    }
    return sorted(styles.items(), key=lambda item: -totals[item[0]][measure])
