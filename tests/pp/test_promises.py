"""What every step promises: a consistent MuData, any array type, and errors that leave the object alone."""

import mudata
import numpy as np
import pandas as pd
import pytest
from helpers import all_tables, assay, run_all, state
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import cisomics as co
from cisomics import _blocks

STEPS = {
    "to_beta": lambda data, **options: co.pp.to_beta(data, "m", mod="rna", **options),
    "log_transform": lambda data, **options: co.pp.log_transform(data, mod="protein", **options),
    "rank_normalize": co.pp.rank_normalize,
    "filter_missing": lambda data, **options: co.pp.filter_missing(data, max_missing=0, **options),
    "filter_probes": lambda data, **options: co.pp.filter_probes(data, exclude="cg00000003", **options),
    "average_replicates": co.pp.average_replicates,
    "impute_knn": co.pp.impute_knn,
    "combat": lambda data, **options: co.pp.combat(data, "plate", covariates="purity", **options),
}


@pytest.fixture
def raw():
    rng = np.random.default_rng(0)
    beta = rng.random((24, 60))
    beta[rng.random(beta.shape) < 0.02] = np.nan
    probes = [f"cg{i // 2:08d}_TC2{i % 2}" for i in range(60)]
    assays = {
        "methylation": assay(beta, {"chromosome": ["1"] * 60}, features=probes),
        "rna": assay(rng.normal(0, 2, (24, 40)))[::-1].copy(),
        "protein": assay(rng.poisson(200, (20, 40))),
    }
    with pytest.warns(UserWarning, match="log scale"):
        return co.io.cohort(assays, samples=assay(beta, plate=np.arange(24) % 3, purity=rng.random(24)).obs)


@pytest.mark.parametrize("step", STEPS)
def test_copies_array_types_and_blocks(raw, step, tmp_path, monkeypatch):
    before = state(raw)
    expected = STEPS[step](raw, copy=True)
    assert state(raw) == before != state(expected)
    assert co.get.preprocessing(expected)["step"].tolist() == [step]
    with pytest.raises(ValueError, match="view"):
        STEPS[step](raw[raw.obs_names[1:]])
    expected.write(tmp_path / "cohort.h5mu")
    with pytest.raises(ValueError, match="backed"):
        STEPS[step](mudata.read_h5mu(tmp_path / "cohort.h5mu", backed="r"))

    monkeypatch.setattr(_blocks.matrix, "MAX_BLOCK_FEATURES", 17)
    for kind, tolerance in ((sparse.csr_matrix, 1e-12), (np.asfortranarray, 1e-12), (np.float32, 1e-5)):
        other = raw.copy()
        for own in other.mod.values():
            own.X = kind(own.X)
        assert STEPS[step](other) is None
        for name, own in other.mod.items():
            assert_allclose(own.to_df(), expected[name].to_df(), atol=tolerance)
            assert kind is not np.float32 or own.X.dtype == np.float32


def test_a_layer_is_changed_in_place_of_x(raw):
    own = raw["methylation"]
    given = own.X.copy()
    own.layers["clean"] = own.X
    for step in (co.pp.impute_knn, STEPS["combat"]):
        step(raw, layer="clean")
    assert_array_equal(own.X, given)
    assert not np.isnan(own.layers["clean"]).any()


@pytest.mark.filterwarnings("ignore:Dropping")
@pytest.mark.parametrize(("n_samples", "n_features"), [(0, 1), (1, 0), (1, 1)])
@pytest.mark.parametrize("seed", range(3))
def test_the_mudata_stays_consistent(seed, n_samples, n_features, tmp_path):
    rng = np.random.default_rng(seed)
    assays = {}
    for place, name in enumerate(("rna", "protein", "cna")):
        samples, genes = rng.permutation(14)[:11], rng.permutation(12)[:9]
        values = place * 1e4 + samples[:, None] * 100.0 + genes
        assays[name] = assay(values / 1e6, samples=samples, features=[f"G{gene}" for gene in genes])
    mdata = co.io.cohort(assays)
    mdata.obs["number"] = mdata.obsm["X_own"] = np.array(mdata.obs_names.astype(int))
    mdata.obsp["sums"] = sparse.csr_array(np.add.outer(mdata.obs["number"].to_numpy(), mdata.obs["number"].to_numpy()))
    codes = np.concatenate([own.X[0] * 1e6 - int(own.obs_names[0]) * 100 for own in assays.values()]).round()
    mdata.var["code"], mdata.varm["codes"], mdata.uns["note"] = codes, codes[:, None], "kept"
    held = mdata["protein"]
    held.X[rng.integers(11, size=n_samples)] = held.X[:, rng.integers(9, size=n_features)] = np.nan
    co.pp.filter_missing(mdata, mod="protein")
    assert held is mdata["protein"]
    assert (held.shape, mdata.n_vars, mdata.uns["note"]) == ((11 - n_samples, 9 - n_features), 27 - n_features, "kept")
    assert set(mdata.obs_names) == {name for own in mdata.mod.values() for name in own.obs_names}

    numbers = np.array(mdata.obs_names.astype(int))
    assert_array_equal([mdata.obs["number"], np.ravel(mdata.obsm["X_own"])], [numbers, numbers])
    assert_array_equal(mdata.obsp["sums"].toarray(), np.add.outer(numbers, numbers))
    assert_array_equal(mdata.var["code"], mdata.varm["codes"][:, 0])
    for place, (name, own) in enumerate(mdata.mod.items()):
        genes = own.var_names.str[1:].astype(int)
        assert_array_equal(mdata.varm["codes"][np.ravel(mdata.varm[name]), 0], place * 1e4 + genes)
        part = mdata[numbers % 2 == 0][name]
        assert set(part.obs_names) == {sample for sample in own.obs_names if int(sample) % 2 == 0}
        assert_allclose(part.X * 1e6, place * 1e4 + np.add.outer(part.obs_names.astype(int) * 100, genes))
    mdata.write(tmp_path / "cohort.h5mu")


def test_a_preprocessed_cohort_is_analysed_and_saved(mdata, sets, tmp_path):
    mdata.varm["own"] = np.ones((mdata.n_vars, 1))
    co.pp.annotate(
        mdata, mdata["methylation"].var.assign(masked=lambda var: np.arange(len(var)) < 5)[1:], genome="simulated"
    )
    for step in (co.pp.filter_probes, co.pp.filter_missing, co.pp.impute_knn, lambda data: co.pp.combat(data, "sex")):
        step(mdata)
    clusters = co.pp.cluster_probes(mdata, key_added="clusters")
    assert mdata.varm["own"].sum() == mdata.n_vars - clusters.n_vars
    co.tl.pca(mdata, 3)
    run_all(mdata, sets)
    co.tl.methylmix(mdata, mod="clusters")
    mdata.write(tmp_path / "cohort.h5mu")
    back = mudata.read_h5mu(tmp_path / "cohort.h5mu")
    assert len(co.get.preprocessing(back)) == 6
    for get in (co.get.preprocessing, co.get.sample_overlap, lambda data: all_tables(data)["methylmix"]):
        pd.testing.assert_frame_equal(get(back), get(mdata), check_index_type=False)
    found = [set(co.get.methylmix(back, mod=mod).query("driver")["gene"]) for mod in ("methylation", "clusters")]
    assert len(found[0] & found[1]) > 0.8 * len(found[0]) > 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data: co.pp.to_beta(data, "logit"), "`scale` must be one of"),
        (lambda data: co.pp.filter_missing(data, max_missing=10), "between 0 and 1"),
        (lambda data: co.pp.filter_missing(data, mod="meth"), "no modality 'meth'"),
        (lambda data: co.pp.filter_probes(data, exclude=data["methylation"].var_names), "No probe"),
        (lambda data: co.pp.impute_knn(data["rna"][:, :0].copy()), "0 features"),
        (lambda data: co.pp.impute_knn(data, k=0), "`k`"),
        (lambda data: co.pp.impute_knn(data, mod="rna"), "'S023' .* infinite"),
        (lambda data: co.pp.impute_knn(data, layer="failed"), "'S000' .* lack over 80%"),
        (lambda data: co.pp.combat(data, "Plate"), "Did you mean 'plate'"),
        (lambda data: co.pp.combat(data, "purity"), "names no batches"),
        (lambda data: co.pp.combat(data, "plate", covariates="centre"), "confounded"),
        (lambda data: co.pp.cluster_probes(data), "annotate"),
        (lambda data: co.pp.annotate(data), "not named like"),
        (lambda data: co.pp.annotate(data, data["rna"].var), "has none of the features"),
        (lambda data: co.pp.annotate(data, "manifest.csv"), "read_manifest"),
        (lambda data: co.tl.pca(data, 24), "from 1 to 23"),
        (lambda data: co.tl.mofa(data, options={"use_obs": "intersection"}), "cannot hold 'use_obs'"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(raw, call, message):
    raw.obs["centre"] = raw.obs["plate"] > 0
    raw["rna"].X[0, 0] = -np.inf
    raw["methylation"].layers["failed"] = raw["methylation"].X + np.r_[np.nan, np.zeros(23)][:, None]
    before = state(raw)
    with pytest.raises((ValueError, KeyError, TypeError), match=message):
        call(raw)
    assert state(raw) == before
