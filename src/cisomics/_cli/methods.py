"""Each method as the command runs it: when it can, with what, and a few lines on what it found."""

from argparse import Namespace
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import pandas as pd
from mudata import MuData

import cisomics as co
from cisomics._cli.counts import gene_counts, leading_sets
from cisomics._cli.preprocessing import CLUSTERS, NORMAL_SCORES, TRAITS
from cisomics._messages import examples

_COMPONENTS, _ALPHA = 4, 0.05


class Outcome(NamedTuple):
    """What a method found, and the names of its tables. One that was skipped has none."""

    method: str
    summary: str
    tables: tuple[str, ...] = ()


def run_all(
    mdata: MuData, sets: "co.RegionSets | None", given: Mapping[str, pd.DataFrame], args: Namespace
) -> Iterator[Outcome]:
    """Run each method that the inputs allow. `given` has the follow-ups' files."""
    common = {"flavor": args.flavor, "n_jobs": args.jobs}
    shuffling = {"rng": args.seed} | ({} if args.permutations is None else {"n_permutations": args.permutations})
    signals = [name for name in ("methylation", "atac") if name in mdata.mod]
    if sets is None or not signals:
        yield Outcome("COCOA", "skipped; it needs --region-sets, and --methylation or --atac.")
    else:
        for mod in signals:
            yield _cocoa(mdata, sets, mod, args, common | shuffling)
    yield (methylmix := _methylmix(mdata, args, common))
    if args.subtypes:
        has_drivers = methylmix.tables and co.get.methylmix(mdata)["driver"].any()
        skipped = Outcome("Subtypes", "skipped; they need MethylMix's drivers.")
        yield _subtypes(mdata, common | {"rng": args.seed}) if has_drivers else skipped
    yield (iprofun := _iprofun(mdata, args, common | shuffling))
    has_cascade = iprofun.tables and co.get.iprofun(mdata)["cascade"].any()
    reason = "skipped; they need iProFun's cascade genes."
    if "cytobands" in given:
        yield (
            _genome(mdata, given["cytobands"], given.get("genes"), args) if has_cascade else Outcome("Hotspots", reason)
        )
    if "network" in given:
        yield _hubs(mdata, given["network"]) if has_cascade else Outcome("Hubs", reason)


def _cocoa(mdata: MuData, sets: "co.RegionSets", mod: str, args: Namespace, options: dict[str, Any]) -> Outcome:
    embeddings = [key for key in ("X_pca", "X_mofa") if key in mdata[mod].obsm or key in mdata.obsm]
    targets = args.targets or embeddings or ["X_pca"]
    if "X_pca" in targets and "X_pca" not in embeddings:
        co.tl.pca(mdata, _COMPONENTS, mod=mod, n_jobs=args.jobs)
    design = {"covariates": args.cocoa_covariates, "strata": args.strata, "min_regions": args.min_regions}
    co.tl.cocoa(mdata, sets, targets, mod=mod, **design, **options)
    table = co.get.cocoa(mdata, mod=mod)
    lines = [f"{table.dropna(subset='pvalue')['region_set'].nunique():,} of {len(sets):,} sets tested"]
    leading = leading_sets(table)
    for target, rows in table.groupby("target", sort=False):
        hits, best = rows[rows["significant"]], leading.loc[leading["target"] == target, "region_set"]
        groups = f" in {len(best):,} group{'s' * (len(best) > 1)} of near-duplicates" * (len(best) < len(hits))
        lines.append(f"  {target}: {len(hits):,} significant{groups}" + (f" ({examples(best)})" if len(hits) else ""))
    return Outcome(f"COCOA on {mod}", "\n".join(lines), ("cocoa" if mod == "methylation" else f"cocoa_{mod}",))


def _methylmix(mdata: MuData, args: Namespace, options: dict[str, Any]) -> Outcome:
    if "methylation" not in mdata.mod:
        return Outcome("MethylMix", "skipped; it needs --methylation.")
    samples = mdata["methylation"].obs
    types = samples.get("sample_type", mdata.obs.reindex(samples.index).get("sample_type", []))
    if not args.no_normals and not any("normal" in str(kind).lower() for kind in types):
        return Outcome("MethylMix", "skipped; no methylation sample is a normal. See --sample-type and --no-normals.")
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
    lines = [f"{len(drivers):,} {found} among {table['feature'].nunique():,} features"]
    if not has_rna:
        lines.append("  without --rna, no effect on expression was required")
    lines += [f"  skipped {count:,}: {reason}" for reason, count in table["skipped"].value_counts().items()]
    return Outcome("MethylMix", "\n".join(lines), ("methylmix", "dm_values"))


def _subtypes(mdata: MuData, options: dict[str, Any]) -> Outcome:
    co.tl.consensus_cluster(mdata, **options)
    sizes = mdata.obs["consensus"].value_counts().tolist()
    found = f"{len(sizes)} classes, of {', '.join(map(str, sizes))} samples" if len(sizes) > 1 else "no structure"
    return Outcome("Subtypes", found, ("subtypes", "consensus"))


def _iprofun(mdata: MuData, args: Namespace, options: dict[str, Any]) -> Outcome:
    predictors = [name for name in ("cna", "methylation", "mutation") if name in mdata.mod]
    traits = [name for name in TRAITS if name in mdata.mod]
    # Methylation against one outcome is MethylMix's question.
    if not predictors or len(traits) < (2 if predictors == ["methylation"] else 1):
        needs = "--cna or --mutation with one of --rna, --protein and --phospho, or --methylation with two"
        return Outcome("iProFun", f"skipped; it needs {needs}.")
    layers = {name: NORMAL_SCORES for name in traits if NORMAL_SCORES in mdata[name].layers}
    co.tl.iprofun(mdata, layer=layers or None, covariates=args.covariates, **options)
    table = co.get.iprofun(mdata)
    lines, bases = ["genes with a significant effect, of those tested"], table.groupby("predictor")["method"].first()
    for predictor, own in gene_counts(table).reset_index().groupby("predictor", sort=False):
        counts = ", ".join(f"{row.outcome} {row.called:,} of {row.tested:,}" for row in own.itertuples())
        cascade = f"; on all {own['cascade'].max():,}" * (len(traits) > 1)
        method = {"joint": "", "separate": " (separate analysis)", "fwer": " (by FWER)"}[bases[predictor]]
        lines.append(f"  {predictor}{method}: {counts}{cascade}")
    return Outcome("iProFun", "\n".join(lines), ("iprofun", "iprofun_patterns", "iprofun_cascade"))


def _genome(mdata: MuData, bands: pd.DataFrame, genes: pd.DataFrame | None, args: Namespace) -> Outcome:
    for tool in (co.tl.iprofun_hotspots, co.tl.iprofun_arms):
        tool(mdata, bands, genes=genes, rng=args.seed, n_jobs=args.jobs)
    hotspots, arms = co.get.iprofun_hotspots(mdata), co.get.iprofun_arms(mdata)
    clear = hotspots.loc[hotspots["pvalue"] < _ALPHA, "arm"], arms.loc[arms["padj"] < _ALPHA, "arm"]
    summary = f"{len(hotspots):,}, with p < 0.05 on {examples(clear[0])}; enriched arms: {examples(clear[1])}"
    return Outcome("Hotspots", summary, ("iprofun_hotspots", "iprofun_arms"))


def _hubs(mdata: MuData, edges: pd.DataFrame) -> Outcome:
    co.tl.iprofun_hubs(mdata, edges)
    hubs = co.get.iprofun_hubs(mdata)
    return Outcome("Hubs", examples(hubs.loc[hubs["degree"] > 0, "gene"][:5], 5), ("iprofun_hubs",))
