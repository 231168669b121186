"""Whether a hidden waiter keeps their call among strangers, and what that costs in false calls.

usage: python benchmarks/hidden.py [--runs 50] [--first-seed 0]
"""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import numpy as np
from common import print_row

from tests.rules import hiding

SETTLED_S = 160  # by when those in a closed shadow can be counted
AFTER_S = 200


def false_s(sites, seed, troubles, waits):
    """For how long the crossing is called once everyone has gone."""
    random, end_s = np.random.default_rng(seed), SETTLED_S + 40
    paths = [hiding.stranger(random, t_s) for t_s in random.uniform(SETTLED_S - 10, end_s, 3)]
    if waits:
        paths.append(hiding.waiter(random, SETTLED_S, end_s).walk((2.5, 8.8), 1.2).walk((2, -5), 1.2))
    gone_s = max(path.times_s[-1] for path in paths)
    for t_s, state in hiding.states(sites, random, paths, SETTLED_S, end_s, troubles, until_s=gone_s + AFTER_S):
        if t_s > gone_s and not state["call"]:
            return t_s - gone_s
    return AFTER_S


def main(runs, first_seed):
    seeds = range(first_seed, first_seed + runs)
    print_row("Hiding place", "Troubles", "Gaps", "False after a waiter", "Longest", "After passers-by", "Longest")
    for name, place in hiding.HIDING_PLACES.items():
        with tempfile.TemporaryDirectory() as folder:
            sites = hiding.make_sites(Path(folder), **place)
        for troubles in (0, 2):
            row = [sum(bool(hiding.uncalled_s(sites, seed, SETTLED_S, troubles=troubles)) for seed in seeds)]
            for waits in (True, False):
                times_s = np.array([false_s(sites, seed, troubles, waits) for seed in seeds[: runs // 2]])
                row += [f"{(times_s > 5).mean():.0%}", f"{times_s.max():.0f} s"]
            print_row(name, "yes" if troubles else "no", *map(str, row))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--first-seed", type=int, default=0)
    main(**vars(parser.parse_args()))
