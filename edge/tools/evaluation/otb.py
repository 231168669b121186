"""`kerbwatch eval otb`."""

from pathlib import Path

import click

from edge.tools.evaluation import single


@click.command("otb")
@single.options
def command(folders: tuple[Path, ...], specs: tuple[str, ...], plot: Path | None, as_json: bool) -> None:
    """Score single-object trackers by success and precision, in one pass with no restarts.

    Each FOLDER is a VOT or OTB sequence, or a folder of them.
    """
    import numpy as np
    from tqdm import tqdm

    from edge.tools.evaluation.plots import Plots
    from edge.tools.evaluation.sequences import find_sequences
    from trackers.metrics import otb

    def scores(curves: tuple[np.ndarray, ...]) -> dict[str, float]:
        return {"success": curves[0].mean(), "precision": curves[1][otb.RANKED_DISTANCE_PX]}

    sequences, plots, trackers = find_sequences(folders), plot and Plots(plot), single.chosen_trackers(specs)
    totals, by_sequence, means = {}, {}, {}
    length = len(trackers) * sum(len(sequence.regions) for sequence in sequences)
    with tqdm(total=length, unit="frame", disable=None, leave=False) as progress:
        for spec, tracker in trackers.items():
            curves = []
            for sequence in sequences:
                progress.set_description(f"{spec} on {sequence.name}")
                with single.blamed_on(sequence.name):
                    boxes = otb.one_pass(tracker, single.counted(sequence.images(), progress), sequence.boxes[0])
                curves.append((otb.success(boxes, sequence.boxes), otb.precision(boxes, sequence.boxes)))
            means[spec] = tuple(np.mean(kind, 0) for kind in zip(*curves))
            totals[spec] = scores(means[spec]) | {"fps": tracker.fps}
            by_sequence[spec] = {sequence.name: scores(pair) for sequence, pair in zip(sequences, curves)}
    single.report(totals, by_sequence, as_json)
    if plots:
        plots.draw_otb(totals, means)
