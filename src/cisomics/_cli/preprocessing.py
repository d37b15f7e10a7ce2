"""The papers' preprocessing, as the command applies it."""

from argparse import Namespace
from collections.abc import Callable
from typing import Any

import pandas as pd
from mudata import MuData

import cisomics as co
from cisomics._messages import suggest

CLUSTERS = "methylation_clusters"
NORMAL_SCORES = "normal_scores"
TRAITS = ("rna", "protein", "phospho")
_LOCUS = r"(?i)(chr)?(\d\d?|[XY])[:_-]\d{3}"


def preprocess(mdata: MuData, args: Namespace, genes: pd.DataFrame | None) -> list[str]:
    """Change the cohort, and return a line for each step. What an option asks for is done even without the rest."""
    batches, checks = _batches(mdata, args), []
    n_earlier = {name: len(co.get.preprocessing(own)) if args.cohort else 0 for name, own in mdata.mod.items()}

    def by_default(step: Callable[..., Any], mod: str, **options: Any) -> None:
        if _is_wanted(step, args):
            step(mdata, mod=mod, **options)

    _annotate(mdata, args, genes)
    if "methylation" in mdata.mod:
        if args.preprocess or args.methylation_scale:
            co.pp.to_beta(mdata, args.methylation_scale or "beta", n_jobs=args.jobs)
        names = mdata["methylation"].var_names
        if names.str.contains(r"_[TB][CO]\d+$").any():
            by_default(co.pp.average_replicates, "methylation", n_jobs=args.jobs)
        if "chromosome" in mdata["methylation"].var or names.str.match(r"cg\d").any():
            by_default(co.pp.filter_probes, "methylation", drop_sex_chromosomes=not args.keep_sex_chromosomes)
        by_default(co.pp.filter_missing, "methylation", max_missing=args.max_missing, n_jobs=args.jobs)
        by_default(co.pp.impute_knn, "methylation", n_jobs=args.jobs)
    traits = [name for name in TRAITS if name in mdata.mod]
    for name in traits:
        by_default(co.pp.log_transform, name, if_needed=True, n_jobs=args.jobs)
    for name in (name for name in ("cna", *traits) if name in mdata.mod):
        by_default(co.pp.filter_missing, name, n_jobs=args.jobs)
    for name, column in batches.items():
        checks += _remove_batches(mdata, name, column, args)
    for name in traits if _is_wanted(co.pp.rank_normalize, args) else ():
        # MethylMix takes the values, and iProFun the scores.
        mdata[name].layers[NORMAL_SCORES] = mdata[name].X
        co.pp.rank_normalize(mdata, mod=name, layer=NORMAL_SCORES, n_jobs=args.jobs)
    if "methylation" in mdata.mod and _has_genes_of_several_probes(mdata["methylation"].var):
        by_default(co.pp.cluster_probes, "methylation", key_added=CLUSTERS, n_jobs=args.jobs)

    new = {name: co.get.preprocessing(own)["summary"][n_earlier.get(name, 0) :] for name, own in mdata.mod.items()}
    return [*(f"  {name}: {summary}" for name, summaries in new.items() for summary in summaries), *checks]


def _is_wanted(step: Callable[..., Any], args: Namespace) -> bool:
    return args.preprocess and step.__name__ not in args.skip


def _annotate(mdata: MuData, args: Namespace, genes: pd.DataFrame | None) -> None:
    for path in args.manifest or ():
        manifest = co.io.read_manifest(path, genome=args.genome, base=args.base, encoding=args.encoding)
        co.pp.annotate(mdata, manifest, genome=args.genome)
    if genes is None and args.gtf:  # unless the hotspots have had it read already
        genes = co.io.read_gtf(args.gtf, encoding=args.encoding)
    for name, assay in mdata.mod.items():
        is_of_loci = name in ("methylation", "atac")
        if is_of_loci and "start" not in assay.var and assay.var_names.str.match(_LOCUS).mean() > 0.5:
            co.pp.annotate(mdata, mod=name, genome=args.genome, base=args.base)
        if genes is not None and is_of_loci and not _has_genes(assay.var):
            co.pp.annotate(mdata, genes, mod=name, genome=args.genome)
        elif genes is not None and not is_of_loci and name != CLUSTERS:
            # Symbols hold on any build, so GDC's GTF can go with an hg19 manifest.
            co.pp.annotate(mdata, genes[["gene", "ensembl_id", "biotype"]], mod=name)


def _has_genes(var: pd.DataFrame) -> bool:
    return "gene" in var and (var["gene"].notna() & (var["gene"].astype(object) != var.index)).any()


def _has_genes_of_several_probes(var: pd.DataFrame) -> bool:
    return _has_genes(var) and var["gene"].dropna().astype(str).str.split(";").explode().duplicated().any()


def _batches(mdata: MuData, args: Namespace) -> dict[str, str]:
    batches = {name or "methylation": column for name, _, column in (text.rpartition("=") for text in args.batch)}
    if unknown := [name for name in batches if name not in mdata.mod]:
        msg = f"--batch: there is no modality {unknown[0]!r}. {suggest(unknown[0], mdata.mod)}"
        raise KeyError(msg)
    # A GDC download that mixes arrays.
    if args.preprocess and "methylation" in mdata.mod and len(set(mdata["methylation"].obs.get("platform", []))) > 1:
        batches.setdefault("methylation", "platform")
    return batches


def _remove_batches(mdata: MuData, mod: str, column: str, args: Namespace) -> list[str]:
    before = co.pp.batch_check(mdata, column, mod=mod, n_jobs=args.jobs)
    co.pp.combat(mdata, column, mod=mod, parametric=not args.non_parametric, n_jobs=args.jobs)
    after = co.pp.batch_check(mdata, column, mod=mod, n_jobs=args.jobs)
    return [
        f"  {mod}: {column!r} explained {old.r2:.0%} of PC1 in {old.sample_type} samples (p = {old.pvalue:.2g}), "
        f"and now {new.r2:.0%}"
        for old, new in zip(before.itertuples(), after.itertuples(), strict=True)
    ]
