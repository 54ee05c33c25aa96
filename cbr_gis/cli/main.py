"""The command line. Each command imports what it needs when it runs."""

import atexit
import gc
import io
import json
import logging
import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr
from functools import partial
from importlib.util import LazyLoader, find_spec, module_from_spec
from pathlib import Path
from typing import Any, NoReturn

from cbr_gis.cli.arguments import parse, settings_of
from cbr_gis.cli.bundle import bundled
from cbr_gis.cli.commands import describe
from cbr_gis.cli.console import Console
from cbr_gis.io.settings_file import save_settings
from cbr_gis.messages import count, log
from cbr_gis.settings import Settings

Result = dict[str, Any]


def run() -> NoReturn:
    """The program's entry point."""
    # A run makes few reference cycles, and the libraries alone load 250,000 objects that would be searched for them.
    gc.set_threshold(600_000, 20, 20)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the matrices are small, and idle threads spin
    for stream in (sys.stdout, sys.stderr):
        # Windows gives a file or a pipe its local code page, which lacks arrows and most of the world's letters.
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if not sys.warnoptions:
        warnings.simplefilter("ignore")  # libraries' notices to programmers; what a user must know goes to the log
    finished: list[int] = []
    atexit.register(_exit_at_once, finished)  # before the libraries register theirs, so that it runs after them
    finished.append(main())
    sys.exit(finished[0])


def _exit_at_once(finished: list[int]) -> None:
    """After a command has finished, spare Python from taking a thousand modules apart."""
    if finished:
        sys.stdout.flush()
        os._exit(finished[0])


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and give its exit status."""
    args = parse(sys.argv[1:] if argv is None else argv)
    console = Console(args.json, args.quiet)
    log.addHandler(console)
    log.setLevel(logging.INFO)
    try:
        if args.command == "describe":
            print(json.dumps(describe(), indent=1), flush=True)
        elif args.command == "serve":
            _serve(console)
        else:
            return console.report({"qgis": _qgis, "compare": _compare}.get(args.command, _job), args)
    except KeyboardInterrupt:
        console.error("Stopped. Earlier outputs are whole.")
        return 130
    except BrokenPipeError:
        # The reader has seen enough, as `head` does. Keep Python from complaining again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    finally:
        log.removeHandler(console)
    return 0


def _serve(console: Console) -> None:
    """Answer the requests on standard input until it closes. `serve.py` describes them."""
    from cbr_gis.cli.serve import KeptJob

    job = KeptJob()
    with redirect_stderr(sys.stdout):
        for request in map(json.loads, sys.stdin):
            args = parse(request.pop("arguments"))
            console.report(_compare if args.command == "compare" else partial(job.answer, **request), args)


def _defer_numpy_tools() -> None:
    """SciPy asks NumPy for all its names, which would load its Fortran compiler and test tools on every run."""
    import numpy

    for name in {"numpy.f2py", "numpy.testing"} - sys.modules.keys():
        if (spec := find_spec(name)) and spec.loader:
            sys.modules[name] = module = module_from_spec(spec)
            LazyLoader(spec.loader).exec_module(module)
            setattr(numpy, name.removeprefix("numpy."), module)


def _job(args: Namespace) -> Result:
    if args.command == "demo":
        folder = bundled("sample_data")
        args.samples = [folder / name for name in ("samples.csv", "logs.csv", "borrow_areas.csv")]
        args.alignment = folder / "alignment.geojson"
        args.config = args.config or folder / "settings.toml"
    settings = settings_of(args)
    if args.save_config:
        from cbr_gis.io.publish import check_replaceable

        check_replaceable(args.save_config, "settings")  # now, and not once the other outputs have been replaced
    result = _JOBS[args.command](args, settings)
    if args.save_config:
        save_settings(settings, args.save_config)
        result["outputs"]["config"] = args.save_config
    return result


def _inputs(args: Namespace, settings: Settings) -> list[Path]:
    from cbr_gis.locate.intake import input_files

    return input_files(settings, args.samples, getattr(args, "alignment", None), args.config)


def _map(args: Namespace, settings: Settings) -> Result:
    _defer_numpy_tools()
    from cbr_gis.pipeline import map_corridor

    result = map_corridor(args.samples, args.alignment, args.out, settings)
    return {"summary": result.summary(), "outputs": dict(result.outputs)}


def _check(args: Namespace, settings: Settings) -> Result:
    from cbr_gis.locate.intake import check_samples

    intake = check_samples(args.samples, args.alignment, settings)
    outputs = _csv(intake.table, args.out, _inputs(args, settings))
    return {"summary": [intake.tally], "outputs": outputs, **intake.describe()}


def _train(args: Namespace, settings: Settings) -> Result:
    from cbr_gis.soil.training import describe_accuracy, train_model

    return {"summary": describe_accuracy(train_model(args.samples, args.out, settings)), "outputs": {"model": args.out}}


def _predict(args: Namespace, settings: Settings) -> Result:
    from cbr_gis.soil.training import predict_cbr

    table = predict_cbr(args.samples, None, settings)
    summary = f"Predicted {table['prob_low'].count():,} of {count(len(table), 'sample')}"
    if novel := table["novel"].sum():
        summary += f"; {novel:,} unlike the soils that the model learned from, and marked `novel`"
    return {"summary": [summary + "."], "outputs": _csv(table, args.out, _inputs(args, settings))}


def _study(args: Namespace, settings: Settings) -> Result:
    from cbr_gis.study import run_study

    study = run_study(args.samples, args.out, settings)
    return {"summary": study.summary(), "outputs": dict(study.outputs)}


def _csv(table: Any, out: Path | None, inputs: list[Path]) -> dict[str, Path]:
    from cbr_gis.io.csv_output import write_csv

    write_csv(table, out, inputs)
    return {"csv": out} if out else {}


def _compare(args: Namespace) -> Result:
    from cbr_gis.compare import COLUMNS, compare_maps

    found = compare_maps(args.old, args.new)
    outputs = _csv(found.changes[COLUMNS], args.out, [args.old, args.new])
    changes = json.loads(found.changes.to_json(orient="records"))
    return {"summary": found.summary(), "outputs": outputs, "changes": changes}


def _qgis(args: Namespace) -> Result:
    from cbr_gis.cli import qgis_bundle

    if args.action == "zip":
        advice = "In QGIS: Plugins > Manage and Install Plugins > Install from ZIP."
        return {"summary": [advice], "outputs": {"zip": qgis_bundle.build_zip(args.out)}}
    advice = "Restart QGIS. If the toolbar does not show, tick CBR Corridor in Plugins > Manage and Install Plugins."
    folders = qgis_bundle.install(args.profile)
    return {"summary": [advice], "outputs": dict(zip(("plugin", "plugin_qgis4"), folders, strict=False))}


_JOBS: dict[str, Callable[[Namespace, Settings], Result]] = {
    "demo": _map,
    "map": _map,
    "check": _check,
    "train": _train,
    "predict": _predict,
    "study": _study,
}
