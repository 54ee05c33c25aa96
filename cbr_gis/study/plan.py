"""How much work a study does."""

from dataclasses import dataclass, field, replace

from cbr_gis.settings import Settings

FEW_TESTS = 30
_FEWEST_FOR_A_CURVE = 60


@dataclass(frozen=True)
class StudyPlan:
    most_tests: int  # beyond this, methods are compared on a random draw; the saved model learns from all
    grouped_folds: int
    comparison_folds: int
    curve_shares: tuple[float, ...]  # of each fold's training groups, for the learning curve
    explained: int  # samples in the SHAP plots
    forest_trees: int  # in the isolation forest and the quantile forest of Díaz and Spagnoli
    boosted_trees: int  # the most that their NGBoost may grow in all
    tuning_seconds: float
    pace: float  # the share of the usual number of trials for that time
    tuning_folds: int
    bees: int
    search_forest: int  # the most trees in one trial of a base learner
    search_trees: int  # the most trees that one trial fit of NGBoost may grow
    final_tree_rows: int  # the same for the tuned model, times its rows
    left_out: tuple[str, ...] = ()
    parallel: bool = True
    remarks: dict[str, str] = field(default_factory=dict)  # what is not run in full, and why


FULL = StudyPlan(
    most_tests=3000,
    grouped_folds=5,
    comparison_folds=10,
    curve_shares=(0.125, 0.25, 0.5, 0.75),
    explained=300,
    forest_trees=100,
    boosted_trees=5100,
    tuning_seconds=420,
    pace=1,
    tuning_folds=4,
    bees=12,
    search_forest=200,
    search_trees=2000,
    final_tree_rows=10_000_000,
)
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


def chosen_plan(settings: Settings) -> StudyPlan:
    plan = QUICK if settings.quick else FULL
    return plan if settings.tuning_time is None else replace(plan, tuning_seconds=settings.tuning_time)


def plan_for(settings: Settings, tests: int) -> StudyPlan:
    """The plan for so many CBR tests. It leaves out the analyses that need more."""
    plan = chosen_plan(settings)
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
