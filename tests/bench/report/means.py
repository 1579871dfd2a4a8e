"""One side over another in several cases: each ratio, their mean and the worst.

A file of samples asks for that with this line:

    mean TITLE CASES SIDE AGAINST METRICS GOAL LIMIT WORST-GOAL WORST-LIMIT

The mean is geometric. CASES is a regular expression. METRICS are added up, and have "+"
between them. What the side "local" has of the first, the client's, is the job's own
cost, and is taken from both sides.
"""

import re
from dataclasses import dataclass
from statistics import geometric_mean


@dataclass
class Mean:
    title: str
    cases: str
    side: str
    against: str
    metrics: str
    goal: str
    limit: str
    worst_goal: str
    worst_limit: str

    def ratio(self, medians: dict[str, dict[str, float]]) -> float | None:
        """Of one case, from each metric's median on each side."""
        parts = [medians.get(name, {}) for name in self.metrics.split("+")]
        if not all(self.side in part and self.against in part for part in parts):
            return None
        above, below = (
            sum(part[side] for part in parts) - parts[0].get("local", 0)
            for side in (self.side, self.against)
        )
        if above <= 0 or below <= 0:
            raise ValueError(f"{self.title}: a side costs no more than the job alone")
        return above / below

    def covers(self, case: str) -> bool:
        return re.search(self.cases, case) is not None

    def figures(self, ratios: list[float]) -> list[tuple[str, float, str, str]]:
        """Each with its name, its goal and its limit."""
        if not ratios:
            return []
        return [
            ("geometric mean", geometric_mean(ratios), self.goal, self.limit),
            ("worst", max(ratios), self.worst_goal, self.worst_limit),
        ]
