"""When this computer's timing noise may be a large part of a prediction.

A step ends when its slowest rank does, so the prediction collects the worst of many measurements.
One run cannot tell those from work that is truly uneven.
"""

from dryrank.engine.result import Result

FEWEST_RANKS = 16
LEAST_WAITING = 0.2  # of the predicted time
MOST_WAITING = 10  # times the compute; more than that has another cause

CAUTION = (
    "Some of the waiting may be this computer's timing noise, which grows with the ranks. "
    "dryrank.sampled() and dryrank.compute() give every rank a steady time."
)


def may_be_noisy(measured: Result) -> bool:
    waiting, computing = sum(measured.waiting), sum(measured.computing)
    least = LEAST_WAITING * measured.time * measured.ranks
    return measured.ranks >= FEWEST_RANKS and least < waiting < MOST_WAITING * computing
