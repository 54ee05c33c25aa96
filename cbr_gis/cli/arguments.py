"""The command line's grammar, built from the one description of commands and settings."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cbr_gis import __version__
from cbr_gis.cli.commands import COMMANDS, Command
from cbr_gis.io.settings_file import as_settings
from cbr_gis.settings import DEFAULTS, OPTIONS, Settings, flag

_EXAMPLES = """examples:
  cbr-gis demo --out demo
  cbr-gis check pits.xlsx --alignment road.xml > understood.csv
  cbr-gis map pits.xlsx --alignment road.xml --out results
  cbr-gis compare issued/corridor.gpkg results/corridor.gpkg

Exit status is 0 on success and 2 on bad input. `cbr-gis COMMAND --help` lists a command's options."""

_OUT = {
    "folder": ("DIR", "The folder for the results."),
    "model": ("FILE.cbrmodel", "The model file to write."),
    "csv": ("FILE.csv", "Write the table here, not to standard output."),
}


def parse(words: Sequence[str]) -> argparse.Namespace:
    """A setting that is not given is absent from the result, so that a settings file can supply it."""
    joined: list[str] = []
    for word in words:
        # argparse would take a negative chainage, such as -0+100, for an option.
        if joined and re.fullmatch(r"--[\w-]+", joined[-1]) and re.match(r"-\d", word):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return _parser().parse_args(joined)


def settings_of(args: argparse.Namespace) -> Settings:
    """The settings that were given, laid over those of any settings file."""
    return as_settings(args.config, {name: value for name, value in vars(args).items() if name in OPTIONS})


def _parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="cbr-gis",
        description="Subgrade CBR along a road, with honest uncertainty, from test pits and an alignment.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"cbr-gis {__version__}")
    top.set_defaults(json=False, quiet=False)
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    about = "Map a simulated 30 km road, to see what the outputs look like."
    demo = commands.add_parser("demo", help=about, description=about, usage="%(prog)s [--out DIR] [options]")
    demo.add_argument("--out", type=Path, default=Path("cbr-gis-demo"), metavar="DIR", help="Default: %(default)s.")
    _add_settings(demo, COMMANDS["map"])

    for name, command in COMMANDS.items():
        metavar, out_help = _OUT[command.output]
        needs = " [--alignment FILE]" * (command.alignment != "none") + f" --out {metavar}" * (command.output != "csv")
        each = commands.add_parser(
            name, help=command.help, description=command.help, usage=f"%(prog)s SAMPLES...{needs} [options]"
        )
        each.add_argument("samples", nargs="+", metavar="SAMPLES", help="CSV, Excel, ODS, AGS or GIS point files.")
        if command.alignment != "none":
            about = "The road's centreline: a GIS line layer, LandXML, IFC, DXF, KML or KMZ."
            about += " Without it, the road follows the samples' chainages." * (name == "map")
            each.add_argument("--alignment", metavar="FILE", help=about)
        each.add_argument("--out", type=Path, required=command.output != "csv", metavar=metavar, help=out_help)
        _add_settings(each, command)

    about = "List the lengths whose design CBR changed between two results, as CSV."
    compare = commands.add_parser("compare", help=about, description=about)
    compare.add_argument("old", type=Path, metavar="OLD.gpkg", help="The earlier result's corridor.gpkg.")
    compare.add_argument("new", type=Path, metavar="NEW.gpkg", help="The later result's.")
    compare.add_argument("--out", type=Path, metavar=_OUT["csv"][0], help=_OUT["csv"][1])
    _add_message_options(compare)

    about = "Install or package the QGIS plugin."
    actions = commands.add_parser("qgis", help=about, description=about).add_subparsers(dest="action", required=True)
    install = actions.add_parser("install", help="Put the plugin in your QGIS profile, pointed at this engine.")
    install.add_argument(
        "--profile", type=Path, metavar="DIR", help="Default: the usual profile of QGIS 3 and of QGIS 4."
    )
    package = actions.add_parser("zip", help="Build a zip for QGIS's Install from ZIP.")
    package.add_argument("--out", type=Path, required=True, metavar="FILE.zip")
    commands.add_parser("describe", help="Print the commands and settings as JSON, for other programs.")
    about = "Keep a fitted job in memory for the QGIS plugin, which starts this itself."
    commands.add_parser("serve", help=about).set_defaults(json=True)
    return top


def _add_message_options(target: argparse.ArgumentParser) -> None:
    target.add_argument("--quiet", action="store_true", help="Show only warnings, errors and the summary.")
    target.add_argument("--json", action="store_true", help="Write messages as JSON lines, for other programs.")


def _add_settings(target: argparse.ArgumentParser, command: Command) -> None:
    target.allow_abbrev = False  # a shortened option would break when a new one shares its start
    target.add_argument("--config", type=Path, metavar="FILE.toml", help="Read settings; options given here win.")
    target.add_argument("--save-config", type=Path, metavar="FILE.toml", help="Save this run's settings for --config.")
    _add_message_options(target)
    titles = dict.fromkeys(OPTIONS[name].group for name in command.settings)
    groups = {title: target.add_argument_group(title.lower()) for title in titles}
    for name in command.settings:
        option, default = OPTIONS[name], DEFAULTS[name]
        text = option.help
        how: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
        if option.kind != "flag":
            how = {
                "action": "append" if option.many else "store",
                "metavar": option.metavar or f"{{{','.join(option.choices)}}}",
            }
            if option.many:
                text += " May be repeated."
            elif default is not None:
                text += f" Default: {_as_typed(default)}."
        groups[option.group].add_argument(flag(name), default=argparse.SUPPRESS, help=text.replace("%", "%%"), **how)


def _as_typed(value: Any) -> str:
    if isinstance(value, tuple):
        return ":".join(map(_as_typed, value))
    return f"{value:g}" if isinstance(value, float) else str(value)
