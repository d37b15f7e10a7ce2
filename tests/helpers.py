"""What several test files share."""

import html
import os
import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

import cisomics as co

DATA = Path(__file__).parent / "data"
FORMATS = DATA / "formats"
DATASETS = Path(os.environ.get("CISOMICS_DATA", "")).absolute()
REFERENCE = DATASETS.parent / "reference"

needs_real_data = pytest.mark.skipif(not os.environ.get("CISOMICS_DATA"), reason="CISOMICS_DATA is not set")
needs_reference = pytest.mark.skipif(
    not (os.environ.get("CISOMICS_DATA") and REFERENCE.is_dir()), reason="no reference/ beside CISOMICS_DATA"
)


def tsv(folder, name, **options):
    (path,) = folder.glob(f"{name}.tsv*")
    return pd.read_csv(path, sep="\t", **options)


def page_text(path):
    """What a reader sees of a page, but for what its script adds."""
    source = re.sub(r"(?s)<(script|style).*?</\1>", "", path.read_text("utf-8"))
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", source)).split())


def assay(values, var=None, samples=None, features=None, **obs):
    """Samples x features as an AnnData, with made-up names where none are given."""
    values = np.asarray(values)
    samples = [f"S{i:03d}" for i in range(len(values))] if samples is None else list(map(str, samples))
    features = [f"F{i:05d}" for i in range(values.shape[1])] if features is None else list(map(str, features))
    var = pd.DataFrame(index=features) if var is None else pd.DataFrame(var).set_axis(features)
    return AnnData(values.copy(), obs=pd.DataFrame(obs).reindex(range(len(values))).set_axis(samples), var=var)


def from_table(by_feature, **var):
    return assay(by_feature.to_numpy(float).T, var or None, by_feature.columns, by_feature.index)


def points(positions, chromosome="chr1", width=1):
    positions = np.asarray(positions)
    return pd.DataFrame({"chromosome": chromosome, "start": positions, "end": positions + width})


def noise(n_samples=40, n_loci=3000, n_sets=20, set_size=100, seed=0):
    """Loci 1 kb apart that share a sample effect, a target that is unrelated, and sets of random loci."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n_samples, n_loci)) + rng.normal(size=(n_samples, 1)) * rng.normal(0, 0.5, n_loci)
    adata = assay(values, points(np.arange(n_loci) * 1000), y=rng.normal(size=n_samples))
    members = {f"set{i}": rng.choice(n_loci, set_size, replace=False) for i in range(n_sets)}
    return adata, co.RegionSets({name: points(loci * 1000, width=10) for name, loci in members.items()}), members


def plant(adata, loci, size=1.0):
    adata.X[:, loci] += size * adata.obs[["y"]].to_numpy()


def rebuilt(mdata, change):
    """The same cohort with `change` applied to each modality."""
    assays = {name: change(modality.copy()) for name, modality in mdata.mod.items()}
    return co.io.cohort(assays, samples=mdata.obs, genome=mdata.uns.get("genome"))


def run_all(mdata, sets, **options):
    co.tl.cocoa(mdata, sets, ["age", "subtype"], n_permutations=50, **options)
    co.tl.methylmix(mdata, covariates="purity", **options)
    co.tl.iprofun(mdata, covariates=["age", "sex"], n_permutations=5, **options)
    return mdata


def follow_up(mdata, sets, **options):
    """Everything that builds on a COCOA result, and survival."""
    names = ["polycomb_targets", "background_01"]
    co.tl.cocoa(mdata, sets, ["age", "subtype"], covariates=["purity", "sex"], n_permutations=20, **options)
    co.tl.cocoa_profile(mdata, sets, names, **options)
    co.tl.cocoa_regions(mdata, sets, names)
    co.tl.cocoa_signal(mdata, sets, names, **options)
    features = ["subtype", *sorted(mdata["methylation"].var_names)[:45]]
    co.tl.survival(mdata, features, time="time", event="event", covariates="age", cohort="sex", **options)
    co.tl.association(mdata, features[1:], ["age", "sex", "subtype"], **options)
    return mdata


def follow_up_tables(mdata):
    """Their results, in an order that does not depend on how the object is stored."""
    model = {"feature": "subtype", "cohort": "male"}
    loci, signal = co.get.cocoa_loci(mdata, "polycomb_targets", "age", n_loci=5), co.get.cocoa_signal(mdata)
    return {
        "cocoa": co.get.cocoa(mdata, metadata=True),
        "profile": co.get.cocoa_profile(mdata),
        "regions": co.get.cocoa_regions(mdata, targets="age"),
        "loci": loci.to_df().rename(index=str, columns=str),
        "signal": signal.to_df().join(signal.obs["mean_signal"]).rename(index=str, columns=str).sort_index(),
        "survival": co.get.survival(mdata),
        "terms": co.get.survival_terms(mdata, **model),
        "groups": co.get.survival_groups(mdata, **model),
        "curves": co.get.survival_curves(mdata, **model),
        "association": co.get.association(mdata),
    }


def subtype_path(mdata, **options):
    """Everything that builds on MethylMix. The cohort has `cancer`, and its expression has positions."""
    co.tl.methylmix(mdata, cohort="cancer", cross_validate=True, expression_test="both", **options)
    co.tl.methylmix(mdata, expression_test="empirical", key_added="empirical", **options)
    co.tl.methylmix_predict(mdata, co.get.methylmix_model(mdata))
    genes = sorted(mdata["rna"].var_names)
    co.tl.methylmix_targets(mdata, dict.fromkeys(genes, genes[:4]), **options)
    co.tl.differential_methylation(mdata, **options)
    co.tl.consensus_cluster(mdata, k=range(2, 5), n_repetitions=30, **options)
    co.tl.centroids(mdata)
    co.tl.centroids_predict(mdata, co.get.centroids(mdata))
    co.tl.signatures(mdata, n_permutations=20, **options)
    co.tl.enrichment(mdata, {"a/b": genes[:20], "c": genes[10::3]})
    return mdata


def subtype_tables(mdata):
    """Their results, in an order that does not depend on how the object is stored."""

    def ordered(table, *columns):
        return table.sort_values(list(columns), ignore_index=True)

    def plain(table):
        return table.rename(index=str, columns=str).sort_index().sort_index(axis=1)

    return {
        "joint": ordered(co.get.methylmix(mdata), "feature"),
        "cohort": ordered(co.get.methylmix_states(mdata, cohort="C2"), "feature", "state"),
        "cohort_dm": plain(co.get.dm_values(mdata, cohort="C1").to_df()),
        "empirical": ordered(co.get.methylmix(mdata, key="empirical"), "feature"),
        "predicted": plain(co.get.methylmix_posteriors(mdata, key="methylmix_predict").to_df()),
        "recurrence": co.get.methylmix_recurrence(mdata),
        "targets": ordered(co.get.methylmix_targets(mdata), "feature", "gene"),
        "differential": ordered(co.get.differential_methylation(mdata), "feature"),
        "consensus": co.get.consensus(mdata),
        "matrix": plain(co.get.consensus_matrix(mdata, 4)),
        "items": co.get.consensus_items(mdata, 4).join(co.get.consensus_classes(mdata, 4).astype(int)),
        "cdf": co.get.consensus_cdf(mdata),
        "centroids": ordered(co.get.centroids(mdata), "feature", "group"),
        "path": co.get.centroids_path(mdata),
        "posteriors": co.get.centroids_posteriors(mdata),
        "signatures": ordered(co.get.signatures(mdata), "group", "feature"),
        "enrichment": co.get.enrichment(mdata),
        "combined": co.get.enrichment_combined(mdata),
    }


METHYLMIX_PLOTS = {
    "methylmix_mixture": {"feature": "G00001"},
    "methylmix_expression": {"feature": "cg00001", "cohort": "C1"},
    "methylmix_gene": {"gene": "G00001"},
    "methylmix_drivers": {"n_labels": 20},
    "methylmix_heatmap": {"annotate": ["$stage_{$", "G00001", "rna:G00002"], "n_features": 30},
    "methylmix_recurrence": {},
    "enrichment": {"group": "hyper"},
    "consensus_matrix": {"annotate": ["cancer", "$stage_{$"]},
    "consensus_cdf": {},
    "consensus_area": {},
    "subtype_composition": {"variable": "$stage_{$"},
}


def evidence_path(mdata, sets, **options):
    """Everything that builds on iProFun, and the other methods' results for the table of evidence."""
    co.tl.methylmix(mdata, covariates="purity", **options)
    co.tl.cocoa(mdata, with_promoters(mdata, sets), "subtype", min_regions=10, n_permutations=200, **options)
    co.tl.survival(mdata, mod="dm_values", time="time", event="event", **options)
    co.tl.iprofun(mdata, covariates=["age", "purity"], n_permutations=5, **options)
    co.tl.iprofun_hotspots(mdata, min_genes=3, n_permutations=200, **options)
    co.tl.iprofun_arms(mdata, min_genes=3, n_permutations=200, **options)
    co.tl.iprofun_power(mdata, [0.6, "phospho"], n_repeats=1, **options)
    co.tl.iprofun_sensitivity(mdata, [[]], **options)
    co.tl.iprofun_subtypes(mdata, "subtype")
    genes = sorted(mdata["cna"].var_names)
    co.tl.iprofun_hubs(mdata, pd.DataFrame({"a": genes[:100] * 2, "b": genes[20:] + genes[:4] * 25}))
    return mdata


def with_promoters(mdata, sets):
    """A few of the sets, and one over the drivers' promoters."""
    drivers = mdata["methylation"].var.loc[sorted(co.get.dm_values(mdata).var_names)]
    return sets.select(["luminal_enhancers", "background_01"]) | co.RegionSets({"a/b": drivers}, genome="simulated")


def evidence_tables(mdata):
    """Their results, in an order that does not depend on how the object is stored."""
    names = "predictors cascade separate hotspots arms genome power sensitivity subtypes hubs"
    return {name: getattr(co.get, f"iprofun_{name}")(mdata) for name in names.split()} | {
        "iprofun": co.get.iprofun(mdata),
        "changes": co.get.iprofun_sensitivity(mdata, changes=True),
        "values": co.get.iprofun_values(mdata, ["GENE0002", "GENE0009"]).to_df().rename(index=str, columns=str),
        "evidence": co.get.gene_evidence(mdata),
    }


IPROFUN_PLOTS = {
    "iprofun_patterns": {},
    "iprofun_upset": {"predictor": "methylation"},
    "iprofun_gene": {"gene": "GENE0009", "annotate": ["subtype", "purity", "$stage_{$"]},
    "iprofun_hotspot": {"annotate": "subtype"},
    "iprofun_genome": {},
    "iprofun_arms": {},
    "iprofun_discoveries": {},
    "iprofun_power": {},
    "gene_evidence": {},
}


def check_plot(plot, data, options):
    """A plot fits its figure, takes axes, and changes nothing."""
    before, settings = state(data), dict(plt.rcParams)
    plot(data, **options)
    (figure := plt.gcf()).canvas.draw()
    drawn = figure.get_tightbbox()
    assert (drawn.min >= -0.02).all()
    assert (drawn.max <= figure.get_size_inches() + 0.02).all()
    _, given = plt.subplots()
    assert plot(data, **options, ax=given) in (given, {"y": given})
    assert (len(plt.get_fignums()), dict(plt.rcParams)) == (2, settings)
    assert state(data) == before


def all_tables(mdata):
    """Every result, in an order that does not depend on how the object is stored."""
    return {
        "cocoa": co.get.cocoa(mdata),
        "cocoa_null": co.get.cocoa_null(mdata, "age"),
        "methylmix": co.get.methylmix(mdata).sort_values(["feature", "gene"], ignore_index=True),
        "states": co.get.methylmix_states(mdata).sort_values(["feature", "state"], ignore_index=True),
        "dm_values": co.get.dm_values(mdata).to_df().rename(index=str, columns=str).sort_index().sort_index(axis=1),
        "iprofun": co.get.iprofun(mdata),
        "patterns": co.get.iprofun_patterns(mdata),
    }


def assert_same_tables(left, right, *, rtol):
    for name, table in left.items():
        pd.testing.assert_frame_equal(table, right[name], rtol=rtol, atol=rtol * 1e-3, obj=name)


def state(mdata):
    """What a failed call must leave as it was."""
    slots = ("uns", "varm", "obsm", "obs", "var")
    assays = list(mdata.mod.values()) if hasattr(mdata, "mod") else [mdata]
    keys = [[list(getattr(holder, slot)) for slot in slots] for holder in (mdata, *assays)]
    return keys, [(list(own.layers), own.X.tobytes()) for own in assays]
