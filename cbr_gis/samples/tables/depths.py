"""The depths of a table's rows. A log may give tops, bases, thicknesses or levels, which all become tops and bases."""

import re
from functools import partial

import numpy as np
import pandas as pd

from cbr_gis.errors import InputError
from cbr_gis.io.numerals import decimal_mark, read_numbers, upper_end
from cbr_gis.messages import WarningNote
from cbr_gis.samples.holes import hole_ids
from cbr_gis.samples.schema import FIELDS, OF_THE_HOLE, PLACE, add_note, has_place, has_results
from cbr_gis.samples.tables.cells import (
    METRES_IN,
    NO_DATA,
    column_numbers,
    each_text,
    length_mark,
    length_unit,
    metres_in,
    note_unreadable,
    spelt_short,
)
from cbr_gis.samples.tables.matching import Matches
from cbr_gis.samples.vocabulary import WORDS, words
from cbr_gis.settings import Settings

# The usual depth of a table's samples, in metres, beyond which its unit is in doubt; sooner if all are whole numbers.
_DEEPEST_TYPICAL, _DEEPEST_WHOLE = 12, 6
_LENGTHS: tuple[str, ...] = ("depth", "depth_to", "thickness", "top_level", "base_level")
_FEET_AND_INCHES = re.compile(r"""^(\d+) ?['’′][ -]?(\d\d?) ?(?:"|”|″|'')?$""")
# Two depths this close, in metres, are one boundary.
_SAME = 0.011


def read_depths(table: pd.DataFrame, matches: Matches, settings: Settings, job_unit: str) -> None:
    """Fill in each row's depths and those of its hole, and mark as `logged` the rows that could be strata."""
    described = table["description"] != ""
    untested = described & ~has_results(table) & ~table["unreadable"]
    if not untested.any():
        unused = _LENGTHS[2:] if "depth" in matches else _LENGTHS
    else:
        unused = _LENGTHS[3:] if "depth" in matches or "depth_to" in matches else ()
    matches.forget(*unused)
    lengths = pd.DataFrame(np.nan, table.index, list(_LENGTHS))
    with matches.reading("depth", "depth_to"):
        lengths = lengths.assign(**_read_lengths(table, matches, settings, job_unit))
    _read_hole(table, matches, job_unit)
    top, base = lengths["depth"], lengths["depth_to"]
    if not untested.any():
        _carry_down(table, top > top.shift())
    else:
        _carry_down(table, (top > top.shift()) | (described & lengths.notna().any(axis=1)))
        top, base = _log_depths(table, matches, lengths, described, untested)
    table["depth"], table["depth_to"] = top, base.where((base > top) | (table["logged"] & untested))
    table["logged"] |= described & (base > top)


def _read_lengths(table: pd.DataFrame, matches: Matches, settings: Settings, job_unit: str) -> dict[str, np.ndarray]:
    """Each column of depths or levels, in metres. A header with no unit takes another's, --depth-unit or the job's."""
    names = matches.among(*_LENGTHS)
    stated = next(filter(None, (length_unit(matches.header(name)) for name in names)), "")
    if matches.is_own_output or (not stated and settings.depth_unit != "auto"):
        stated = "m" if matches.is_own_output else settings.depth_unit
    found: dict[str, np.ndarray] = {}
    deepest = np.full(len(table), np.nan)
    for name in names:
        unit = length_unit(matches.header(name)) or stated or job_unit
        values, upper, bare = _lengths(table, matches, name, unit)
        found[name] = np.where(np.isnan(values), found.get(name, np.nan), values)
        if name == "depth":
            found["depth_to"] = upper
        if name in _LENGTHS[:3]:
            deepest = np.where(bare, np.fmax(deepest, np.abs(np.fmax(values, upper))), deepest)
    if not stated and (deepest > 0).any():
        where = matches.unitless_depth = f"{matches.sheet.source}: {matches.header(names[0])!r}"
        _check_unit(deepest / METRES_IN[job_unit], job_unit, where, ", or give --depth-unit")
        if job_unit == "ft":
            matches.unitless_depth = ""
            matches.notes.append(f"{where} has no unit, and was read in feet, as the stations are.")
    # Some offices write depth as a level below the ground, so all negative.
    depths = np.array([found[name] for name in _LENGTHS[:2] if name in found])
    if not (depths > 0).any() and (depths < 0).sum() > ("depth_to" not in matches):
        found |= {name: np.abs(found[name]) for name in _LENGTHS[:2] if name in found}
    return found


def _lengths(table: pd.DataFrame, matches: Matches, name: str, unit: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Metres to each cell's depth and to the base of any range, and which were typed with no unit."""
    cells = each_text(matches.cells(name), _bare_depth)
    matches.units[name], mark = unit, length_mark(cells, unit)
    depth = column_numbers(table, cells, "depth" if name == "depth_to" else name, mark)
    base = each_text(np.where(depth.form == "range", cells, ""), lambda text: upper_end(text, mark))
    factor = metres_in(depth.unit, unit)
    return (depth.value * factor).round(4) + 0.0, (base * factor).round(4), depth.unit == ""


def _bare_depth(text: str) -> str:
    """A depth without "bgl" or a remark after it, with 0 for ground level, and with no word for an open base.

    >>> [_bare_depth(text) for text in ("GL - 0.3 m bgl", "0.2 - EOH", "2.0+", "below 1.5", "not proven", "(0.40)")]
    ['0 - 0.3 m', '0.2', '2.0', '1.5', '', '0.40']
    """
    if text.replace(".", "").isdigit():
        return text
    text = re.sub(r"(?i)(?<=\S) ?(?:be?gl|below .*|deep|\((?![cm]m\)|ft\))[a-z].*\))$", "", spelt_short(text[:100]))
    text = _FEET_AND_INCHES.sub(lambda match: f"{int(match[1]) + int(match[2]) / 12:.4f} ft", text)
    text = re.sub(r"(?i)^(e?gl|ngl|surface)\b", "0", text)
    start, rest = re.split(r"(?!.*\d)", text, maxsplit=1)
    if words(rest).removeprefix("to ") in WORDS["open_base"] or rest.strip() in ("+", "-", "?", "- ?", ")"):
        text = start
    return re.sub(r"(?i)^(?:below |\((?=[\d.,]+$))", "", text)


def _check_unit(typed: np.ndarray, unit: str, where: str, remedy: str = "") -> None:
    """Stop if depths with no unit could be centimetres or inches, which as metres would be too deep to map."""
    typed = typed[typed > 0].round(2)
    deep = np.quantile(typed, 0.75, method="higher")
    whole = not (typed % 1).any()
    if np.median(typed) * METRES_IN[unit] > _DEEPEST_TYPICAL or (whole and deep * METRES_IN[unit] > _DEEPEST_WHOLE):
        smaller = "in" if unit == "ft" else "mm" if deep >= 250 else "cm"
        raise InputError(
            f"{where} goes down to {deep:g}, which could be {deep:g} {unit} or {deep:g} {smaller}. "
            f"Add the unit to the header, as in Depth ({smaller}){remedy}."
        )


def _read_hole(table: pd.DataFrame, matches: Matches, job_unit: str) -> None:
    """The hole's level and depths. Words such as "dry" or "not met" leave them blank."""
    for name in matches.among(*OF_THE_HOLE):
        usual = job_unit if name == "level" else matches.units.get("depth", job_unit)
        unit = matches.units[name] = length_unit(matches.header(name)) or usual
        typed = matches.cells(name)
        mark = length_mark(typed, unit) or decimal_mark([typed])
        cells = np.where(read_numbers(typed).form == "unreadable", each_text(typed, _bare_depth), typed)
        read = read_numbers(cells, mark)
        value, size = np.where(np.isin(read.value, NO_DATA), np.nan, read.value), metres_in(read.unit, unit)
        if name == "peat_depth":
            # Of a range, the deeper end. Peat that is deeper than the probe is long is at least that deep.
            table[name] = np.fmax(np.abs(value), each_text(cells, partial(upper_end, decimal=mark))) * size
            numbered = each_text(typed, lambda text: any(map(str.isdigit, text)))
            note_unreadable(table, (read.form == "unreadable") & numbered, typed, FIELDS[name])
        else:
            deeper = (read.form == ">") | each_text(typed, lambda text: text.endswith("+"))
            table[name] = np.where(deeper | (read.unit == "%"), np.nan, value * size)
    if (table["peat_depth"] > 0).any() and not length_unit(header := matches.header("peat_depth")):
        unit = matches.units["peat_depth"]
        _check_unit(table["peat_depth"].to_numpy() / METRES_IN[unit], unit, f"{matches.sheet.source}: {header!r}")
    as_level = "water_depth" in matches and WORDS["of_level"].found_in(words(matches.header("water_depth")))
    if as_level and "level" in matches:
        table["water_depth"] = (table["level"] - table["water_depth"]).round(4)


def _carry_down(table: pd.DataFrame, follows: pd.Series) -> None:
    """Copy a pit's name and place, if typed only on its first row, to each row that `follows` the one above."""
    bare = (table["hole"] == "") & ~has_place(table) & ~table["unreadable"]
    deeper = bare & follows
    if not deeper.any() or not ((table["hole"] != "").any() or deeper.mean() >= 0.15):
        return
    first = np.maximum.accumulate(np.where(deeper, 0, np.arange(len(table))))
    carried = deeper & ~bare.to_numpy()[first]
    for name in ("hole", "route", "side", *PLACE):
        blank = table[name].isna() | (table[name] == "")
        table[name] = table[name].mask(carried & blank, table[name].to_numpy()[first])
    table["from_row_above"] = carried
    add_note(table, carried, "pit and place taken from the row above")


def _log_depths(
    table: pd.DataFrame, matches: Matches, lengths: pd.DataFrame, described: pd.Series, untested: pd.Series
) -> tuple[pd.Series, pd.Series]:
    """The top and base of each row of a sheet that may hold a log. Its strata are marked as `logged`."""
    if not has_results(table).any() and (table["hole"] == "").all():
        # A log may head its column of holes as it would one of samples, or have a sheet for each hole.
        on_sheet = matches.sheet.name if not has_place(table).any() and _names_a_hole(matches.sheet.name) else ""
        names = table["sample_id"].mask(table["sample_id"] == "").ffill().fillna(on_sheet)
        if lengths[list(_LENGTHS[1:])].notna().any(axis=None) or not names.is_unique:
            table["hole"], table["sample_id"] = names, ""
    hole = pd.Series(pd.factorize(hole_ids([table])[0])[0], table.index)
    top, base, thickness = lengths["depth"], lengths["depth_to"], lengths["thickness"].abs()
    if table["level"].notna().any() and (table["level"].groupby(hole).nunique() > 1).mean() > 0.5:
        _forget_levels_of_strata(table, matches, lengths)
    if lengths[["top_level", "base_level"]].notna().any(axis=None):
        top, base = _below_ground(table, hole, lengths["top_level"], lengths["base_level"], thickness)
        table["logged"] = described
    elif (base < top).sum() > (base > top).sum() and _meet(base, top.shift(-1)) > _meet(base, top.shift()):
        top, base = _below_ground(table, hole, top, base, thickness)
    elif thickness.notna().any() and top.isna().all() and base.isna().all():
        top = (thickness.fillna(0).groupby(hole).cumsum() - thickness.fillna(0)).where(described)
        if (lacking := described & thickness.isna() & hole.duplicated(keep="last")).any():
            doubt = f"{matches.sheet.source}, row {table['row'][lacking.idxmax()]}: this stratum has no thickness"
            matches.notes.append(WarningNote(f"{doubt}, so those below it were placed too high."))
    elif base.isna().all() and top.notna().any():
        end = _end_of_stratum(table, matches, hole, lengths, untested)
        table["logged"] = described & (end == "top")
        top, base = (base, top) if end == "base" else (top, base)
    top, base = top.fillna(base - thickness).round(4), base.fillna(top + thickness).round(4)
    if (blank := top.isna() & ~table["unreadable"]).any():
        bases = base[described].sort_values(kind="stable", na_position="last")
        above = bases.groupby(hole).shift(fill_value=0)
        # In a log of bases, the last stratum may have none.
        is_last = described & ~hole[described].duplicated(keep="last").reindex(table.index, fill_value=True)
        top = top.fillna(above.where(blank & (base.notna() | (is_last & top.isna().all() & base.notna().any()))))
    if base.notna().any():
        table["logged"] = _strata(table, hole, top, base, untested)
    return top, base


def _end_of_stratum(
    table: pd.DataFrame, matches: Matches, hole: pd.Series, lengths: pd.DataFrame, untested: pd.Series
) -> str:
    """What a lone column of depths gives: each stratum's "top" or "base", or "" for the depths of samples."""
    depth, thickness, header = lengths["depth"], lengths["thickness"].abs(), matches.header("depth")
    at_surface = (depth.groupby(hole).transform("min")[untested] == 0).mean() > 0.5
    if thickness.notna().any():
        as_bases = _meet(depth - thickness, depth.groupby(hole).shift(fill_value=0))
        as_tops = _meet(depth + thickness, depth.groupby(hole).shift(-1))
        return "top" if at_surface or as_tops > as_bases else "base"
    if (table["sample_id"] != "").any() or (has_results(table).any() and not at_surface):
        return ""
    if at_surface or WORDS["top"].found_in(words(header)):
        return "top"
    if hole[untested].duplicated().mean() < 0.3:
        return ""
    doubt = f"{header!r} does not start at 0, so it was read as the base of each stratum."
    matches.say(f'{doubt} If it is the top, head it "Top". If these are samples, name them.', WarningNote)
    return "base"


def _strata(table: pd.DataFrame, hole: pd.Series, top: pd.Series, base: pd.Series, untested: pd.Series) -> pd.Series:
    """Which rows are strata. An untested row with no base that lies inside a stratum is a planned sample instead."""
    if not has_results(table).any() and untested.mean() > 0.5:
        untested = untested | base.notna()
    ends = pd.MultiIndex.from_arrays([hole, base.where(untested).round(2)])
    follows_on = pd.MultiIndex.from_arrays([hole, top.round(2)]).isin(ends.dropna()) | (top == 0)
    deepest = base.where(untested).groupby(hole).transform("max")
    return untested & (base.notna() | follows_on | (top >= deepest) | (top.isna() & deepest.notna()))


def _names_a_hole(name: str) -> bool:
    plain = words(name)
    return bool(re.search(r"\d", plain)) and plain.split()[0] not in WORDS["sections"]


def _meet(one: pd.Series, other: pd.Series) -> int:
    """In how many rows the two depths are the same boundary."""
    return int(((one - other).abs() < _SAME).sum())


def _forget_levels_of_strata(table: pd.DataFrame, matches: Matches, lengths: pd.DataFrame) -> None:
    """Drop a column of levels that changes down each hole: it gives the strata's levels, and not the ground's."""
    header = matches.header("level")
    if lengths.isna().all(axis=None):
        raise InputError(
            f"{matches.sheet.source}: {header!r} could be the top or the base of each stratum. "
            f'Say which, with --column "top_level={header}" or --column "base_level={header}".'
        )
    table["level"] = np.nan
    del matches.fields["level"]


def _below_ground(
    table: pd.DataFrame, hole: pd.Series, top: pd.Series, base: pd.Series, thickness: pd.Series
) -> tuple[pd.Series, pd.Series]:
    """Levels as depths. A hole with no ground level is measured from its highest level, which is kept as `datum`."""
    top = top.fillna(base + thickness)
    stated = table["level"].groupby(hole).transform("first")
    ground = stated.fillna(top.groupby(hole).transform("max")).fillna(base.groupby(hole).transform("max"))
    table["datum"] = ground.where(stated.isna())
    return ground - top, ground - base
