"""`cbr-gis compare`: the lengths whose design CBR changed, as CSV."""

import json
from argparse import Namespace
from typing import Any

from cbr_gis.compare import COLUMNS, compare_maps
from cbr_gis.io.csv_output import write_csv


def compare(args: Namespace) -> dict[str, Any]:
    """Compare `args.old` with `args.new`, and write to `args.out` or else to standard output."""
    comparison = compare_maps(args.old, args.new)
    write_csv(comparison.changes[COLUMNS], args.out, [args.old, args.new])
    return {
        "summary": comparison.summary(),
        "outputs": {"csv": args.out} if args.out else {},
        "changes": json.loads(comparison.changes.to_json(orient="records")),
    }
