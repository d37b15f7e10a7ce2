"""Each method as the command runs it: when it can, with what, and a few lines on what it found."""

from argparse import Namespace
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd
from mudata import MuData

import cisomics as co
from cisomics._cli.preprocessing import CLUSTERS, NORMAL_SCORES, TRAITS
from cisomics._messages import examples

_COMPONENTS, _ALPHA = 4, 0.05
Outcome = tuple[str, dict[str, pd.DataFrame]]


def run_all(
    mdata: MuData, sets: "co.RegionSets | None", given: Mapping[str, pd.DataFrame], args: Namespace
) -> Iterator[Outcome]:
    """Yield each method's summary and tables. One that is skipped has no tables. `given` has follow-ups' files."""
    common = {"flavor": args.flavor, "n_jobs": args.jobs}
    shuffling = {"rng": args.seed} | ({} if args.permutations is None else {"n_permutations": args.permutations})
    signals = [name for name in ("methylation", "atac") if name in mdata.mod]
    if sets is None or not signals:
        yield "COCOA: skipped; it needs --region-sets, and --methylation or --atac.", {}
    else:
        for mod in signals:
            yield _cocoa(mdata, sets, mod, args, common | shuffling)
    yield (methylmix := _methylmix(mdata, args, common))
    if args.subtypes:
        has_drivers = len(methylmix[1].get("dm_values", ())) > 0
        yield (
            _subtypes(mdata, common | {"rng": args.seed})
            if has_drivers
            else ("Subtypes: skipped; they need MethylMix's drivers.", {})
        )
    yield (iprofun := _iprofun(mdata, args, common | shuffling))
    has_cascade = len(iprofun[1].get("iprofun_cascade", ())) > 0
    if "cytobands" in given:
        yield (
            _genome(mdata, given["cytobands"], given.get("genes"), args)
            if has_cascade
            else ("Hotspots: skipped; they need iProFun's cascade genes.", {})
        )
    if "network" in given:
        yield (
            _hubs(mdata, given["network"]) if has_cascade else ("Hubs: skipped; they need iProFun's cascade genes.", {})
        )
    if methylmix[1] or iprofun[1]:
        yield _evidence(mdata)


def _cocoa(mdata: MuData, sets: "co.RegionSets", mod: str, args: Namespace, options: dict[str, Any]) -> Outcome:
    embeddings = [key for key in ("X_pca", "X_mofa") if key in mdata[mod].obsm or key in mdata.obsm]
    if not (targets := args.targets or embeddings):
        co.tl.pca(mdata, _COMPONENTS, mod=mod, n_jobs=args.jobs)
        targets = ["X_pca"]
    design = {"covariates": args.cocoa_covariates, "strata": args.strata, "min_regions": args.min_regions}
    co.tl.cocoa(mdata, sets, targets, mod=mod, **design, **options)
    table = co.get.cocoa(mdata, mod=mod)
    lines = [f"COCOA on {mod}: {table.dropna(subset='pvalue')['region_set'].nunique():,} of {len(sets):,} sets tested"]
    for target, rows in table.groupby("target", sort=False):
        hits = rows[rows["significant"]].sort_values("score", ascending=False)
        best = hits["region_set"][~hits["group"].duplicated()]
        groups = f" in {len(best):,} group{'s' * (len(best) > 1)} of near-duplicates" * (len(best) < len(hits))
        lines.append(f"  {target}: {len(hits):,} significant{groups}" + (f" ({examples(best)})" if len(hits) else ""))
    return "\n".join(lines), {"cocoa" if mod == "methylation" else f"cocoa_{mod}": table}


def _methylmix(mdata: MuData, args: Namespace, options: dict[str, Any]) -> Outcome:
    if "methylation" not in mdata.mod:
        return "MethylMix: skipped; it needs --methylation.", {}
    samples = mdata["methylation"].obs
    types = samples.get("sample_type", mdata.obs.reindex(samples.index).get("sample_type", []))
    if not args.no_normals and not any("normal" in str(kind).lower() for kind in types):
        return "MethylMix: skipped; no methylation sample is a normal. See --sample-type and --no-normals.", {}
    has_rna, mod = "rna" in mdata.mod, CLUSTERS if CLUSTERS in mdata.mod else "methylation"
    if mod == CLUSTERS:
        # An earlier fit of the single probes would be found first.
        for slot in (mdata["methylation"].uns, mdata["methylation"].varm, mdata["methylation"].layers):
            slot.pop("methylmix", None)
    co.tl.methylmix(
        mdata,
        mod=mod,
        reference=None if args.no_normals else "normal",
        expression_mod="rna" if has_rna else None,
        covariates=args.covariates if has_rna else None,
        **options,
    )
    table = co.get.methylmix(mdata)
    drivers = table[table["driver"]].drop_duplicates("feature")
    directions = ", ".join(f"{count:,} {name}" for name, count in drivers["direction"].value_counts().items())
    found = "features with states (no reference)" if args.no_normals else f"drivers ({directions or 'none'})"
    lines = [f"MethylMix: {len(drivers):,} {found} among {table['feature'].nunique():,} features"]
    if not has_rna:
        lines.append("  without --rna, no effect on expression was required")
    lines += [f"  skipped {count:,}: {reason}" for reason, count in table["skipped"].value_counts().items()]
    dm_values = co.get.dm_values(mdata).to_df().T.rename_axis("feature").reset_index()
    return "\n".join(lines), {"methylmix": table, "dm_values": dm_values}


def _subtypes(mdata: MuData, options: dict[str, Any]) -> Outcome:
    co.tl.consensus_cluster(mdata, **options)
    summary, classes = co.get.consensus(mdata), mdata.obs["consensus"].dropna()
    table = classes.to_frame("chosen").assign(**{f"k{k}": co.get.consensus_classes(mdata, k) for k in summary["k"]})
    sizes = classes.value_counts().tolist()
    found = f"{len(sizes)} classes, of {', '.join(map(str, sizes))} samples" if len(sizes) > 1 else "no structure"
    return f"Subtypes: {found}", {"subtypes": table.rename_axis("sample").reset_index(), "consensus": summary}


def _iprofun(mdata: MuData, args: Namespace, options: dict[str, Any]) -> Outcome:
    predictors = [name for name in ("cna", "methylation", "mutation") if name in mdata.mod]
    traits = [name for name in TRAITS if name in mdata.mod]
    # Methylation against one outcome is MethylMix's question.
    if not predictors or len(traits) < (2 if predictors == ["methylation"] else 1):
        needs = "--cna or --mutation with one of --rna, --protein and --phospho, or --methylation with two"
        return f"iProFun: skipped; it needs {needs}.", {}
    layers = {name: NORMAL_SCORES for name in traits if NORMAL_SCORES in mdata[name].layers}
    co.tl.iprofun(mdata, layer=layers or None, covariates=args.covariates, **options)
    table = co.get.iprofun(mdata)
    lines = ["iProFun: genes with a significant effect, of those tested"]
    for predictor, rows in table.dropna(subset="beta").groupby("predictor", sort=False):
        counts = [
            f"{outcome} {own.loc[own['significant'], 'gene'].nunique():,} of {own['gene'].nunique():,}"
            for outcome, own in rows.groupby("outcome", sort=False)
        ]
        cascade = f"; on all {rows.loc[rows['cascade'], 'gene'].nunique():,}" * (len(traits) > 1)
        method = {"joint": "", "separate": " (separate analysis)", "fwer": " (by FWER)"}[rows["method"].iloc[0]]
        lines.append(f"  {predictor}{method}: {', '.join(counts)}{cascade}")
    tables = {"iprofun": table, "iprofun_patterns": co.get.iprofun_patterns(mdata)}
    return "\n".join(lines), tables | {"iprofun_cascade": co.get.iprofun_cascade(mdata)}


def _genome(mdata: MuData, bands: pd.DataFrame, genes: pd.DataFrame | None, args: Namespace) -> Outcome:
    for tool in (co.tl.iprofun_hotspots, co.tl.iprofun_arms):
        tool(mdata, bands, genes=genes, rng=args.seed, n_jobs=args.jobs)
    hotspots, arms = co.get.iprofun_hotspots(mdata), co.get.iprofun_arms(mdata)
    clear = hotspots.loc[hotspots["pvalue"] < _ALPHA, "arm"], arms.loc[arms["padj"] < _ALPHA, "arm"]
    summary = f"Hotspots: {len(hotspots):,}, with p < 0.05 on {examples(clear[0])}; enriched arms: {examples(clear[1])}"
    return summary, {"iprofun_hotspots": hotspots, "iprofun_arms": arms}


def _hubs(mdata: MuData, edges: pd.DataFrame) -> Outcome:
    co.tl.iprofun_hubs(mdata, edges)
    hubs = co.get.iprofun_hubs(mdata)
    return f"Hubs: {examples(hubs.loc[hubs['degree'] > 0, 'gene'][:5], 5)}", {"iprofun_hubs": hubs}


def _evidence(mdata: MuData) -> Outcome:
    table = co.get.gene_evidence(mdata)
    return f"Gene evidence: {len(table):,} genes, led by {examples(table.index[:5], 5)}", {
        "gene_evidence": table.reset_index()
    }
