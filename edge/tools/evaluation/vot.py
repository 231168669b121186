"""`kerbwatch eval vot`."""

from pathlib import Path

import click

from edge.tools.evaluation import single


@click.command("vot")
@single.options
@click.option(
    "--noise",
    type=click.IntRange(1, 100),
    metavar="RUNS",
    help="The region noise experiment: so many runs, with every start perturbed. VOT uses 15.",
)
def command(
    folders: tuple[Path, ...], specs: tuple[str, ...], plot: Path | None, as_json: bool, noise: int | None
) -> None:
    """Score single-object trackers by accuracy, robustness and expected average overlap, restarting after failures.

    Each FOLDER is a VOT or OTB sequence, or a folder of them. Robustness is failures a sequence, so less is better.
    """
    import numpy as np
    from tqdm import tqdm

    from edge.tools.evaluation.plots import Plots
    from edge.tools.evaluation.sequences import find_sequences
    from trackers.metrics import vot

    def scores(results: list[list[list[vot.Segment]]], frames: list[int]) -> dict[str, float]:
        return dict(zip(("accuracy", "robustness"), vot.accuracy_and_robustness(results, frames).tolist()))

    sequences, plots, trackers = find_sequences(folders), plot and Plots(plot), single.chosen_trackers(specs)
    lengths, runs = [len(sequence.regions) - 1 for sequence in sequences], noise or 1
    totals, by_sequence, curves, typical = {}, {}, {}, vot.typical_lengths(lengths)
    length = len(trackers) * runs * (sum(lengths) + len(lengths))
    with tqdm(total=length, unit="frame", disable=None, leave=False) as progress:
        for spec, tracker in trackers.items():
            results: list[list[list[vot.Segment]]] = [[] for _ in sequences]
            for sequence, result in zip(sequences, results):
                progress.set_description(f"{spec} on {sequence.name}")
                for run in range(runs):
                    images = single.counted(sequence.images(), progress)
                    random = np.random.default_rng([run, *sequence.name.encode(errors="replace")]) if noise else None
                    with single.blamed_on(sequence.name):
                        result.append(vot.supervise(tracker, images, sequence.regions, random))
            pooled = [segment for result in results for segments in result for segment in segments]
            curves[spec] = vot.expected_overlaps(pooled, max(lengths))
            eao = vot.expected_average_overlap(curves[spec], typical)
            totals[spec] = scores(results, [n + 1 for n in lengths]) | {"eao": eao, "fps": tracker.fps}
            by_sequence[spec] = {sequence.name: scores([result], [1]) for sequence, result in zip(sequences, results)}
    single.report(totals, by_sequence, as_json)
    if plots:
        plots.draw_vot(totals, curves, typical, float(np.mean(lengths)))
