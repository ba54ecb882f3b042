"""Fit message times with a few straight lines, by least squares of the relative errors."""

from collections.abc import Sequence
from typing import NamedTuple

Points = Sequence[tuple[int, float]]  # bytes and seconds, by ascending size

# A parameter must save as much squared error as one point that is 7% off.
PARAMETER_COST = 0.07**2


class Line(NamedTuple):
    """The time of messages from `start` bytes up to the next line's start."""

    start: int
    intercept: float
    slope: float

    def at(self, size: int) -> float:
        return self.intercept + size * self.slope


def fit_line(points: Points, least_intercept: float, slope: float | None = None) -> Line:
    """The best line through the points, with the slope given if there is one.

    >>> line = fit_line([(0, 2.0), (10, 7.0), (20, 12.0)], least_intercept=0)
    >>> round(line.intercept, 9), round(line.slope, 9)
    (2.0, 0.5)
    """
    weights = [seconds**-2 for _, seconds in points]
    weighted = list(zip(weights, points, strict=True))
    mean_size = sum(w * size for w, (size, _) in weighted) / sum(weights)
    mean_time = sum(w * seconds for w, (_, seconds) in weighted) / sum(weights)
    if slope is not None:
        return Line(points[0][0], max(least_intercept, mean_time - slope * mean_size), slope)

    def slope_about(x: float, y: float) -> float:
        spread = sum(w * (size - x) ** 2 for w, (size, _) in weighted)
        return sum(w * (size - x) * (seconds - y) for w, (size, seconds) in weighted) / spread

    slope = slope_about(mean_size, mean_time)
    if mean_time - slope * mean_size >= least_intercept:
        return Line(points[0][0], mean_time - slope * mean_size, slope)
    return Line(points[0][0], least_intercept, slope_about(0, least_intercept))


def fit_lines(
    points: Points, least_intercept: float, usual_slope: float, *, other_slopes: bool = True
) -> list[Line]:
    """The cheapest cut of the points into lines, by dynamic programming.

    A line keeps the usual slope unless three points or more call for another: small messages'
    times are flat, and say nothing of a rate.
    """
    best: list[tuple[float, list[Line]]] = [(0.0, [])]  # by the number of points covered
    for stop in range(1, len(points) + 1):
        choices = []
        for start in range(stop):
            if start == 1 and len(points) > 4:
                continue  # a first size that stands alone is the benchmark warming up
            piece = points[start:stop]
            candidates = [(1, fit_line(piece, least_intercept, usual_slope))]
            if other_slopes and len(piece) >= 3:
                line = fit_line(piece, least_intercept)
                if line.slope > usual_slope / 4:  # beating the usual rate takes more evidence
                    candidates.append((2 if line.slope > usual_slope else 4, line))
            cost, lines = best[start]
            for parameters, line in candidates:
                error = sum((line.at(size) / seconds - 1) ** 2 for size, seconds in piece)
                choices.append((cost + error + parameters * PARAMETER_COST, [*lines, line]))
        best.append(min(choices))
    return best[-1][1]
