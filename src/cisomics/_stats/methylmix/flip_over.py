"""Repair of labels that are not monotone: a wide component can win on both sides of a narrow one."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import groupby


@dataclass
class Run:
    """Neighbouring sorted values that share a component."""

    label: int
    size: float
    total: float


def repair(runs: list[Run], dm_values: Sequence[float]) -> None:
    """Relabel runs until each component holds one stretch of values.

    Components with equal DM-values first count as one state. Sorting them out afterwards changes no DM-value.
    """
    _join_strays(runs, dm_values)
    for _, same_state in groupby(list(runs), key=lambda run: dm_values[run.label]):
        _join_strays(list(same_state), range(len(dm_values)))


def _join_strays(runs: list[Run], state_of: Sequence[Hashable]) -> None:
    """Leave each state its longest stretch (the first on ties); give the others to the neighbour nearer in mean."""
    while True:
        stretches = [list(members) for _, members in groupby(runs, key=lambda run: state_of[run.label])]
        states = [state_of[stretch[0].label] for stretch in stretches]
        if len(set(states)) == len(states):
            return
        sizes = [sum(run.size for run in stretch) for stretch in stretches]
        means = [sum(run.total for run in stretch) / size for stretch, size in zip(stretches, sizes, strict=True)]
        longest: dict[Hashable, int] = {}
        for place in sorted(range(len(states)), key=sizes.__getitem__, reverse=True):
            longest.setdefault(states[place], place)
        strays = [place for place, state in enumerate(states) if longest[state] != place]
        mended = states[min(strays, key=sizes.__getitem__)]
        for place in strays:
            if states[place] == mended:
                below = means[place] - means[place - 1] if place else float("inf")
                above = means[place + 1] - means[place] if place + 1 < len(means) else float("inf")
                label = stretches[place - 1][-1].label if below <= above else stretches[place + 1][0].label
                for run in stretches[place]:
                    run.label = label
