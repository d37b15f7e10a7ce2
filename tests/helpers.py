"""What several test files share."""

import os
from pathlib import Path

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
