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


FULL = Plan(
    most_tests=3000,
    grouped_folds=5,
    comparison_folds=10,
    curve_shares=(0.125, 0.25, 0.5, 0.75),
    explained=300,
    tuning_seconds=420,
    tuning_folds=4,
    bees=12,
    search_trees=2000,
    final_tree_rows=10_000_000,
)
QUICK = Plan(
    most_tests=1200,
    grouped_folds=5,
    comparison_folds=5,
    curve_shares=(0.25, 0.5, 0.75),
    explained=60,
    tuning_seconds=30,
    tuning_folds=2,
    bees=4,
    search_trees=600,
    final_tree_rows=1_500_000,
)


def plan_for(settings: Settings) -> Plan:
    plan = QUICK if settings.quick else FULL
    return plan if settings.tuning_time is None else replace(plan, tuning_seconds=settings.tuning_time)
