"""What each command does, from its options to its files."""

from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path

from mudata import MuData

from cisomics._cli import cluster, inputs, methods, output, overview, preprocessing
from cisomics._cli.arguments import options_of
from cisomics._cli.record import Record
from cisomics._cli.report import write_page
from cisomics._cli.results import Table, records_of, tables_of
from cisomics._cli.settings import settings_text
from cisomics._cli.workbook import write_workbook
from cisomics._messages import examples


def execute(args: Namespace, record: Record) -> None:
    """Run the command that the options name."""
    if args.command == "convert":
        print(inputs.convert(args))
    elif args.command == "report":
        _report(args, record)
    else:
        _analyse(args, record)


def _analyse(args: Namespace, record: Record) -> None:
    """Do `run` or `demo`, or the part of them that is `prepare`."""
    runs_methods, reads_files = args.command != "prepare", args.command != "demo"
    output.check_inputs_are_safe(args)
    if runs_methods:
        output.check_report_is_free(args.out / output.PAGE_FILE, args.out / output.WORKBOOK_FILE)
    with output.staging(args.out) as folder, cluster.connected(scheduler := getattr(args, "scheduler", None)):
        mdata, sets = inputs.load(args, record)
        given = inputs.for_follow_ups(mdata, args)
        print(overview.describe(mdata), flush=True)
        if reads_files:
            steps = preprocessing.preprocess(mdata, args, given.get("genes"))
            print("Preprocessing:" if steps else "Preprocessing: none", *steps, sep="\n", flush=True)
        if scheduler:
            cluster.hand_over(mdata)
        record.is_preparing, fresh = False, list[str]()
        for outcome in methods.run_all(mdata, sets, given, args) if runs_methods else ():
            print(f"{outcome.method}: {outcome.summary}", flush=True)
            fresh += outcome.tables
            if not outcome.tables:
                record.add("skipped", outcome.method, outcome.summary)
        if runs_methods and not fresh:
            msg = "No method could run on these inputs; the lines above say what each one needs."
            raise ValueError(msg)
        tables = tables_of(mdata) if runs_methods else records_of(mdata)
        if {"methylmix", "iprofun"} & set(fresh) and "gene_evidence" in tables:
            genes = tables["gene_evidence"].rows["gene"]
            print(f"Gene evidence: {len(genes):,} genes, led by {examples(genes[:5], 5)}", flush=True)
            fresh.append("gene_evidence")
        fresh += ["sample_matching", "preprocessing"] * reads_files
        record.store(mdata)
        settings = settings_text(args, list(options_of(args.command))) if reads_files else None
        names = output.write(folder, mdata, {name: tables[name].rows for name in fresh if name in tables}, settings)
        if runs_methods:
            names += _write_report(mdata, tables, record, folder / output.PAGE_FILE, folder / output.WORKBOOK_FILE)
    print(f"Wrote {', '.join(names)} to {args.out}")
    if stale := output.from_earlier_runs(args.out, names):
        print(f"Left from an earlier run, and not updated: {', '.join(stale)}")
    if runs_methods:
        print(f"Open {args.out / output.PAGE_FILE} in a browser.")


def _report(args: Namespace, record: Record) -> None:
    out = args.cohort.parent if args.out is None else args.out
    is_page = out.suffix.lower() in (".html", ".htm")
    page, workbook = (
        (out, out.with_suffix(".xlsx")) if is_page else (out / output.PAGE_FILE, out / output.WORKBOOK_FILE)
    )
    output.check_report_is_free(page, workbook)
    with inputs.opened(args.cohort) as mdata, output.staging(page.parent) as folder:
        _write_report(mdata, tables_of(mdata), record, folder / page.name, folder / workbook.name)
    print(f"Wrote {page} and {workbook}")


def _write_report(mdata: MuData, tables: Mapping[str, Table], record: Record, page: Path, workbook: Path) -> list[str]:
    write_workbook(workbook, tables)
    write_page(page, mdata, tables, record.warnings(), workbook.name)
    return [workbook.name, page.name]
