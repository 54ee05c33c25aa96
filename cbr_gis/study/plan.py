"""How much work a study does."""

from dataclasses import dataclass, replace

from cbr_gis.settings import Settings


@dataclass(frozen=True)
class Plan:
    most_tests: int  # beyond this, methods are compared on a random draw; the saved model learns from all
    grouped_folds: int
    comparison_folds: int
    curve_shares: tuple[float, ...]  # of each fold's training groups, for the learning curve
    explained: int  # samples in the SHAP plots
    tuning_seconds: float
    tuning_folds: int
    bees: int
    search_trees: int  # the most trees that one trial fit of NGBoost may grow
    final_tree_rows: int  # the same for the tuned model, times its rows


FULL = Plan(5000, 5, 10, (0.125, 0.25, 0.5, 0.75), 300, 420, 4, 12, 2000, 10_000_000)
QUICK = Plan(1500, 5, 5, (0.25, 0.5), 60, 30, 2, 4, 600, 1_500_000)


def plan_for(settings: Settings) -> Plan:
    plan = QUICK if settings.quick else FULL
    return plan if settings.tuning_time is None else replace(plan, tuning_seconds=settings.tuning_time)
