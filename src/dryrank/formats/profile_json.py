"""A profile as JSON fields."""

from dryrank.analysis.profile.profile import Profile


def profile_fields(profile: Profile) -> dict[str, object]:
    return {
        "critical_path": [row._asdict() for row in profile.critical_path],
        "lines": [row._asdict() for row in profile.lines],
        "waits": [
            {
                **row.place._asdict(),
                "seconds": row.seconds,
                "cause": {**row.cause._asdict(), "rank": row.rank},
            }
            for row in profile.waits
        ],
        "by_rank": [row._asdict() for row in profile.by_rank],
        "links": [row._asdict() for row in profile.links],
        "what_if": profile.what_if,
    }
