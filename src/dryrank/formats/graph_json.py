"""A task graph's measures and schedule as JSON fields."""

from dryrank.models.graphs.measures import Measures
from dryrank.models.graphs.run import Schedule

_MEASURES = (
    *("tasks", "edges", "work", "span", "height", "width"),
    *("average_concurrency", "max_concurrency", "traffic", "granularity"),
    *("critical_path", "levels"),
)


def measure_fields(measures: Measures) -> dict[str, object]:
    return {name: getattr(measures, name) for name in _MEASURES}


def schedule_fields(ran: Schedule) -> dict[str, object]:
    return {
        "makespan": ran.result.time,
        "lower_bound": ran.lower_bound,
        "scheduler": ran.scheduler,
        "schedule": [slot._asdict() for slot in ran.slots],
    }
