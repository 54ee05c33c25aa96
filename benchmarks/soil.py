"""The soil model alone, on real results, and what each of its mechanisms buys. No site sets its own prior."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.model_selection import GroupKFold

import cbr_gis
from benchmarks.scoring import THRESHOLD, scored
from benchmarks.soil_priors import estimate, laboratory_results, read_sites, tested_rows
from benchmarks.yardstick import simulate
from cbr_gis.soil.fitting import Recipe, Training, train
from cbr_gis.soil.holes import borrow_index_tests, hole_numbers, report_numbers
from cbr_gis.soil.inputs import INDEX_TESTS
from cbr_gis.soil.kinds import Results
from cbr_gis.soil.priors import Priors, SitePrior
from cbr_gis.stats.distribution import LEVELS

FOLDS, KENYAN_FOLDS, KENYAN_REPEATS, FEWEST_HOLES = 6, 5, 4, 5
ABROAD = ("kenya", "togo")
PEAT_SITE = "corriegarth"


@dataclass(frozen=True)
class Variant:
    """The model with other priors, or with the table prepared in another way."""

    priors: Callable[[Priors], Priors] = lambda priors: priors
    prepare: Callable[[pd.DataFrame], pd.DataFrame] = borrow_index_tests


def _noise(**changes: Any) -> Variant:
    return Variant(lambda priors: replace(priors, noise=replace(priors.noise, **changes)))


VARIANTS = {
    "Nothing": Variant(),
    "The prior from other sites": Variant(lambda priors: replace(priors, sites=SitePrior.flat())),
    "The Matérn term": Variant(lambda priors: replace(priors, kernel=replace(priors.kernel, curved=1e-3))),
    "Spread that follows the material": _noise(material_sd=1e-3),
    "Heavy tails and skew": _noise(degrees_of_freedom=200, skew_sd=1e-3),
    "Skew": _noise(skew_sd=1e-3),
    "Widening for unlike soils": Variant(lambda priors: replace(priors, novel_sd=0)),
    "Descriptions": Variant(prepare=lambda table: borrow_index_tests(table).assign(soil="", consistency="")),
    "Borrowing within the hole": Variant(prepare=lambda table: table),
}


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """Each site, other jobs' models, and the ablation."""
    sites = read_sites()
    rows = {name: tested_rows(table) for name, table in sites.items()}
    priors = {
        name: Priors(sites=estimate([each for other, each in rows.items() if project_of(other) != project_of(name)]))
        for name in sites
    }
    scores = {name: _scores(sites, priors, variant) for name, variant in VARIANTS.items()}
    ours = scores["Nothing"]
    british = ours[~ours["site"].isin([*ABROAD, PEAT_SITE])]
    by_site = [*ours.groupby("site"), ("British, but for the peat site", british)]
    yield "Soil model, site by site", pd.DataFrame([_site_row(name, part) for name, part in by_site])
    yield "A Kenyan model elsewhere, with no local test", _elsewhere()
    ablation = [{"Left out": name} | _ablation_row(scores[name], variant) for name, variant in VARIANTS.items()]
    yield "Soil model, ablation", pd.DataFrame(ablation)
    yield "British tests predicted as planned samples", planned_samples(sites, priors)


def planned_samples(sites: dict[str, pd.DataFrame], priors: dict[str, Priors]) -> pd.DataFrame:
    """Each hidden test loses its own index tests too, and has only the log and the other samples of its hole."""
    british = {name: table for name, table in sites.items() if name not in (*ABROAD, PEAT_SITE)}
    names = ("Nothing", "Descriptions", "Borrowing within the hole")
    ratios = [_ratio(_scores(british, priors, VARIANTS[name], planned=True)) for name in names]
    return pd.DataFrame({"Left out": names, "Loss ÷ average": ratios})


def project_of(site: str) -> str:
    """The three forth files are one project."""
    return site.split("_")[0]


def _scores(
    sites: dict[str, pd.DataFrame], priors: dict[str, Priors], variant: Variant, planned: bool = False
) -> pd.DataFrame:
    """A row for each exact result, predicted by a model that was fitted without the CBRs of its fold."""
    parts = []
    for name, table in sites.items():
        results, kenya = laboratory_results(table)[1], name == "kenya"
        groups = report_numbers(table) if kenya else hole_numbers(table)
        tests = np.flatnonzero(results.tested & (results.bound == 0))
        if (holes := len(np.unique(groups[tests]))) < FEWEST_HOLES:
            continue
        prepared, recipe = variant.prepare(table), Recipe(priors=variant.priors(priors[name]))
        for repeat in range(KENYAN_REPEATS if kenya else 1):
            folds = GroupKFold(KENYAN_FOLDS if kenya else min(FOLDS, holes), shuffle=True, random_state=repeat)
            for seen, hidden in folds.split(tests, groups=groups[tests]):
                if planned:
                    blind = np.isin(np.arange(len(table)), tests[hidden])
                    blanks = {column: table[column].mask(blind) for column in INDEX_TESTS}
                    prepared = variant.prepare(table.assign(**blanks, non_plastic=table["non_plastic"] & ~blind))
                training = train(prepared, results.without(np.isin(groups, groups[tests[hidden]])), groups, recipe)
                cbr, known = np.exp(results.log_cbr[tests[hidden]]), results.log_cbr[tests[seen]]
                average = np.exp(norm.ppf(list(LEVELS.values()), known.mean(), max(known.std(ddof=1), 1e-3)))
                baseline = scored(pd.DataFrame([average] * len(cbr), columns=list(LEVELS)), cbr)["loss"]
                found = scored(_quantiles(training, tests[hidden]), cbr)
                parts.append(found.assign(site=name, average=baseline, repeat=repeat))
    return pd.concat(parts)


def _quantiles(training: Training, rows: np.ndarray) -> pd.DataFrame:
    return training.model.distribution(training.held_out[rows]).table(THRESHOLD)


def _ratio(scores: pd.DataFrame) -> str:
    return f"{scores['loss'].sum() / scores['average'].sum():.3f}"


def _site_row(name: str, scores: pd.DataFrame) -> dict[str, str]:
    return {
        "Site": name,
        "Tests": str((scores["repeat"] == 0).sum()),
        "Loss": f"{scores['loss'].mean():.4f}",
        "÷ average": _ratio(scores),
        "Cover": f"{scores['held'].mean():.0%}",
    }


def _ablation_row(scores: pd.DataFrame, variant: Variant) -> dict[str, str]:
    british = scores[~scores["site"].isin([*ABROAD, PEAT_SITE])]
    small = british.groupby("site")["loss"].transform("size") < 20
    row = {"British, 20 tests or more": _ratio(british[~small]), "British, fewer": _ratio(british[small])}
    row |= {name.title(): f"{scores.loc[scores['site'] == name, 'loss'].mean():.4f}" for name in ABROAD}

    # Simulated soils show what no average does: one wild result, and a model that saw only the leaner half.
    soils = simulate.soils(np.random.default_rng(1), 4000)[::20].reset_index(drop=True)
    results = Results("soaked", np.log(soils["cbr"].to_numpy()), np.zeros(len(soils), int))
    wild = replace(results, log_cbr=results.log_cbr + np.log(20) * (soils.index == 0))
    fat = (soils["pi"] > soils["pi"].median()).to_numpy()
    recipe, rows = Recipe(priors=variant.priors(Priors())), np.arange(len(soils))
    usual, changed, lean = (train(soils, each, rows, recipe) for each in (results, wild, results.without(fat)))
    moved = np.abs(np.log(_quantiles(changed, rows)["cbr_p10"] / _quantiles(usual, rows)["cbr_p10"])).max()
    novel = np.flatnonzero(lean.held_out.novel)
    held = scored(_quantiles(lean, novel), soils["cbr"].to_numpy()[novel])["held"].mean()
    return row | {"P10 moved by a wild result": f"{np.expm1(moved):.0%}", "Cover of unlike soils": f"{held:.0%}"}


def _elsewhere() -> pd.DataFrame:
    data = Path(os.environ["CBR_GIS_DATA"])
    model, rows = cbr_gis.train_model(data / "kenya" / "certificates.csv"), []
    for name, path in {"Togo": "togo/roads.csv", "Another Kenyan batch": "kenya/lab_sheet.xlsx"}.items():
        row = {"Samples": name}
        for heading, same_ground in {"Cover": False, "With `--same-ground`": True}.items():
            found = cbr_gis.predict_cbr(data / path, model, same_ground=same_ground).dropna(subset=["cbr", "cbr_p50"])
            row[heading] = f"{scored(found, found['cbr'].to_numpy())['held'].mean():.0%}"
        rows.append(row | {"Predicted ÷ measured": f"{(found['cbr_p50'] / found['cbr']).median():.1f}"})
    return pd.DataFrame(rows)
