"""Accuracy and CPU on real video, beside the best peer pipeline. Run as `python benchmarks/video.py`."""

import statistics
import tempfile
from pathlib import Path

from common import MODEL, MOT, best_peer, print_row, replay, run_peer, score, site_with

ROUNDS = 3


def main(folder):
    print_row("Case", "Pipeline", "HOTA", "Id switches", "CPU ms", "Of the peer's")
    case = MOT / "pets-s2l1"
    peer_ms = statistics.median(run_peer(case, best_peer(case.name, True), folder / "peer.txt") for _ in range(ROUNDS))
    scores = score(case, folder / "peer.txt")
    print_row(case.name, "peer", scores["hota"], scores["switches"], peer_ms, 1)
    for name, model in (("yolox-nano", MODEL), ("foreground", "foreground")):
        site = site_with(case, model, folder)
        ms = statistics.median(replay(site, folder, "--video", case / "video.avi")["total"] for _ in range(ROUNDS))
        scores = score(case, folder / "tracks.txt")
        print_row(case.name, name, scores["hota"], scores["switches"], ms, ms / peer_ms)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
