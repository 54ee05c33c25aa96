"""How much work a study does."""

import math
from dataclasses import dataclass, field, replace

from cbr_gis.settings import Settings

FEW_TESTS = 30
_FEWEST_FOR_A_CURVE = 60


@dataclass(frozen=True)
class StudyPlan:
    """The defaults are those of a full study."""

    most_tests: int = 3000  # beyond this, methods are compared on a random draw; the saved model learns from all
    grouped_folds: int = 5
    comparison_folds: int = 10
    curve_shares: tuple[float, ...] = (0.125, 0.25, 0.5, 0.75)  # of each fold's training groups, for the learning curve
    explained: int = 300  # samples in the SHAP plots
    forest_trees: int = 100  # in the isolation forest and the quantile forest of Díaz and Spagnoli
    boosted_trees: int = 5100  # the most that their NGBoost may grow in all
    tuning_seconds: float = 420
    pace: float = 1  # the share of the usual number of trials for that time
    tuning_folds: int = 4
    bees: int = 12
    search_forest: int = 200  # the most trees in one trial of a base learner
    search_trees: int = 2000  # the most trees that one trial fit of NGBoost may grow
    final_tree_rows: int = 10_000_000  # the same for the tuned model, times its rows
    left_out: tuple[str, ...] = ()
    parallel: bool = True
    remarks: dict[str, str] = field(default_factory=dict)  # what is not run in full, and why


FULL = StudyPlan()
QUICK = StudyPlan(
    most_tests=1200,
    grouped_folds=4,
    comparison_folds=3,
    curve_shares=(0.2, 0.5),
    explained=40,
    forest_trees=20,
    boosted_trees=100,
    tuning_seconds=30,
    pace=0.4,
    tuning_folds=2,
    bees=4,
    search_forest=10,
    search_trees=100,
    final_tree_rows=50_000,
    remarks={
        "The forests of Díaz and Spagnoli": "Thinned for this quick run: NGBoost grows one tree for each of the "
        "paper's forests, and the others have 20 trees. A run without --quick uses their sizes."
    },
)


def plan_for(settings: Settings, tests: float = math.inf) -> StudyPlan:
    """The plan for so many CBR tests. It leaves out the analyses that need more."""
    plan = QUICK if settings.quick else FULL
    if settings.tuning_time is not None:
        plan = replace(plan, tuning_seconds=settings.tuning_time)
    if tests < _FEWEST_FOR_A_CURVE:
        plan = replace(plan, curve_shares=())
    if settings.quick and tests < FEW_TESTS:
        remark = (
            f"Not run: with under {FEW_TESTS} tests a quick run leaves them out, since they would show only chance."
        )
        plan = replace(
            plan,
            left_out=("ngboost", "diaz-ngboost"),
            grouped_folds=3,
            comparison_folds=0,
            parallel=False,  # a worker would take longer to start than to work
            remarks={"NGBoost, its tuning and the comparison of probabilistic models": remark},
        )
    return plan
