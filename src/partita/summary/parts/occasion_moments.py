"""The moments of the values on each occasion, beside a summary of their scores. They show how skewed the values are."""

from partita.summary.parts.moments import GroupMoments


class OccasionMoments(GroupMoments):
    name = "occasion_moments"
