"""What every tool promises: invariance, storage, array types, and errors that leave the object alone."""

from functools import partial

import anndata
import mudata
import numpy as np
import pandas as pd
import planted
import pytest
from helpers import (
    DATA,
    all_tables,
    assert_same_tables,
    evidence_path,
    evidence_tables,
    follow_up,
    follow_up_tables,
    points,
    rebuilt,
    run_all,
    state,
    subtype_path,
    subtype_tables,
)
from numpy.testing import assert_array_equal
from scipy import sparse

import cisomics as co
from cisomics import _blocks


def test_order_of_samples_and_features_changes_nothing(mdata, sets, fitted):
    rng = np.random.default_rng(0)
    shuffled = rebuilt(mdata, lambda own: own[rng.permutation(own.n_obs)][:, rng.permutation(own.n_vars)].copy())
    assert_same_tables(all_tables(run_all(shuffled, sets)), all_tables(fitted), rtol=1e-9)


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_blocks_and_workers_change_nothing(mdata, sets, fitted, monkeypatch, n_jobs):
    monkeypatch.setattr(_blocks.matrix, "MAX_BLOCK_FEATURES", 37)
    assert_same_tables(all_tables(run_all(mdata, sets, n_jobs=n_jobs)), all_tables(fitted), rtol=1e-9)


@pytest.mark.parametrize("backed", [False, True])
@pytest.mark.parametrize("kind", [np.asfortranarray, sparse.csr_matrix, sparse.csc_array])
def test_array_types_change_nothing(mdata, sets, fitted, tmp_path, kind, backed):
    for own in mdata.mod.values():
        own.X = kind(own.X)
    if backed:
        mdata.write(tmp_path / "cohort.h5mu")
        mdata = mudata.read_h5mu(tmp_path / "cohort.h5mu", backed="r")
    assert_same_tables(all_tables(run_all(mdata, sets)), all_tables(fitted), rtol=1e-9)


@pytest.mark.filterwarnings("ignore:::zarr", "ignore:::anndata", "ignore:.*zarr")
@pytest.mark.parametrize("store", ["h5mu", "zarr"])
def test_results_come_back_whole(mdata, sets, tmp_path, store):
    mdata["methylation"].obs["stage"] = np.resize(["I/II", "III/IV", "ü ?"], 80)
    run_all(mdata, sets)
    co.tl.cocoa(mdata, co.RegionSets({"a/b": sets["background_01"]}, genome="simulated"), "stage", key_added="odd")
    co.tl.methylmix(
        mdata,
        reference=None,
        expression_mod=None,
        mask_var=np.arange(mdata["methylation"].n_vars) < 9,
        key_added="plain",
    )
    co.tl.iprofun(mdata, predictors="cna", fwer_predictors="cna", layer={}, key_added="by_fwer")
    getattr(mdata, f"write_{store}")(tmp_path / f"cohort.{store}")
    back = getattr(mudata, f"read_{store}")(tmp_path / f"cohort.{store}")

    assert_same_tables(all_tables(back), all_tables(mdata), rtol=0)
    for get, key in ((co.get.cocoa, "odd"), (co.get.methylmix, "plain"), (co.get.iprofun, "by_fwer")):
        pd.testing.assert_frame_equal(get(back, key=key), get(mdata, key=key))
    for key in ("cocoa", "methylmix", "plain"):
        np.testing.assert_equal(back["methylation"].uns[key]["params"], mdata["methylation"].uns[key]["params"])
    np.testing.assert_equal(back.uns["iprofun"]["params"], mdata.uns["iprofun"]["params"])
    assert_array_equal(back["methylation"].varm["cocoa"], mdata["methylation"].varm["cocoa"])
    assert_array_equal(back["cna"].varm["iprofun"], mdata["cna"].varm["iprofun"])
    co.get.dm_values(mdata).write(tmp_path / "dm.h5ad")
    assert anndata.read_h5ad(tmp_path / "dm.h5ad").n_obs == 70


@pytest.mark.filterwarnings("ignore:::zarr", "ignore:::anndata", "ignore:.*zarr")
def test_follow_ups_ignore_order_blocks_and_array_type_and_come_back_whole(mdata, sets, tmp_path, monkeypatch):
    sets = co.RegionSets(sets, metadata=pd.DataFrame({"a/b": ["x/y", None], "size": [1, 2.5]}, list(sets)[:2]))
    rng = np.random.default_rng(0)
    other = rebuilt(mdata, lambda own: own[rng.permutation(own.n_obs)][:, rng.permutation(own.n_vars)].copy())
    other["methylation"].X = sparse.csr_matrix(other["methylation"].X)
    expected = follow_up_tables(follow_up(mdata, sets, n_jobs=1))
    for store in ("h5mu", "zarr"):
        getattr(mdata, f"write_{store}")(tmp_path / f"cohort.{store}")
        back = getattr(mudata, f"read_{store}")(tmp_path / f"cohort.{store}")
        assert_same_tables(follow_up_tables(back), expected, rtol=0)
    monkeypatch.setattr(_blocks.matrix, "MAX_BLOCK_FEATURES", 37)
    assert_same_tables(follow_up_tables(follow_up(other, sets, n_jobs=3)), expected, rtol=1e-7)


@pytest.mark.filterwarnings("ignore:::zarr", "ignore:::anndata", "ignore:.*zarr")
def test_subtypes_ignore_order_blocks_and_array_type_and_come_back_whole(tmp_path, monkeypatch):
    mdata, rng = planted.cancers(3, 30, 6), np.random.default_rng(0)
    for own in mdata.mod.values():
        own.X[rng.random(own.shape) < 0.01] = np.nan
    other = rebuilt(mdata, lambda own: own[rng.permutation(own.n_obs)][:, rng.permutation(own.n_vars)].copy())
    other["methylation"].X = sparse.csr_matrix(other["methylation"].X)
    other.write(tmp_path / "other.h5mu")
    expected = subtype_tables(subtype_path(mdata, n_jobs=1))
    for store in ("h5mu", "zarr"):
        getattr(mdata, f"write_{store}")(tmp_path / f"cohort.{store}")
        back = getattr(mudata, f"read_{store}")(tmp_path / f"cohort.{store}")
        assert_same_tables(subtype_tables(back), expected, rtol=0)
    monkeypatch.setattr(_blocks.matrix, "MAX_BLOCK_FEATURES", 37)
    backed = mudata.read_h5mu(tmp_path / "other.h5mu", backed="r")
    assert_same_tables(subtype_tables(subtype_path(backed, n_jobs=3)), expected, rtol=1e-6)


@pytest.mark.filterwarnings("ignore:::zarr", "ignore:::anndata", "ignore:.*zarr")
def test_evidence_ignores_order_blocks_and_array_type_and_comes_back_whole(
    mdata, sets, followed, tmp_path, monkeypatch
):
    rng, expected = np.random.default_rng(0), evidence_tables(followed)
    for store in ("h5mu", "zarr"):
        getattr(followed.copy(), f"write_{store}")(tmp_path / f"cohort.{store}")
        back = getattr(mudata, f"read_{store}")(tmp_path / f"cohort.{store}")
        assert_same_tables(evidence_tables(back), expected, rtol=0)
    other = rebuilt(mdata, lambda own: own[rng.permutation(own.n_obs)][:, rng.permutation(own.n_vars)].copy())
    other["cna"].X, other.uns["cytobands"] = sparse.csr_matrix(other["cna"].X), mdata.uns["cytobands"][::-1]
    other.write(tmp_path / "other.h5mu")
    monkeypatch.setattr(_blocks.matrix, "MAX_BLOCK_FEATURES", 37)
    backed = mudata.read_h5mu(tmp_path / "other.h5mu", backed="r")
    assert_same_tables(evidence_tables(evidence_path(backed, sets, n_jobs=3)), expected, rtol=1e-6)


def test_an_iprofun_result_of_0_1_serves_the_newer_tables():
    old = mudata.read_h5mu(DATA / "format1" / "cohort.h5mu")
    table, predictors = co.get.iprofun(old), co.get.iprofun_predictors(old).set_index("feature")
    assert set(co.get.iprofun_cascade(old)["gene"]) == set(table.query("cascade")["gene"]) != set()
    assert_array_equal(
        predictors.loc[old["cna"].var_names, old["cna"].varm["iprofun"].columns], old["cna"].varm["iprofun"]
    )
    evidence = co.get.gene_evidence(old, keys={"iprofun": "iprofun"})
    assert (evidence["cna_rna"] == "positive").sum() == table.query("predictor == 'cna' and outcome == 'rna'")[
        "significant"
    ].sum()
    for call in (co.get.iprofun_separate, co.tl.iprofun_power):
        with pytest.raises(ValueError, match="or before"):
            call(old)


@pytest.mark.parametrize(
    ("name", "prefix", "read"),
    [
        ("cohort", "", all_tables),
        ("followed", "followed_", follow_up_tables),
        ("subtypes", "subtypes_", subtype_tables),
        ("evidence", "evidence_", evidence_tables),
    ],
)
def test_stored_format_1_opens_whole(name, prefix, read):
    """The file and its tables are frozen: never write them again."""
    for part, table in read(mudata.read_h5mu(DATA / "format1" / f"{name}.h5mu")).items():
        labels = {"group": str} if name == "subtypes" else None
        expected = pd.read_csv(DATA / "format1" / f"{prefix}{part}.tsv.gz", sep="\t", index_col=0, dtype=labels)
        assert len(expected)
        for column in expected:
            ours = table.rename(columns=str)[column]
            # Floats that are all whole were written as integers.
            if "f" in (ours.dtype.kind, expected[column].dtype.kind) and expected[column].notna().any():
                np.testing.assert_allclose(ours, expected[column], rtol=1e-6)
            else:
                assert ours.astype(object).dropna().tolist() == expected[column].dropna().tolist()


def test_the_records_of_format_1_open_whole():
    """These too are frozen."""
    mdata = mudata.read_h5mu(DATA / "format1" / "prepared.h5mu")
    for get in (co.get.sample_matching, co.get.preprocessing):
        expected = pd.read_csv(DATA / "format1" / f"prepared_{get.__name__}.tsv", sep="\t")
        assert get(mdata).to_dict("list") == expected.to_dict("list")


def test_a_later_format_asks_for_an_upgrade(fitted):
    later = fitted.copy()
    later.uns["iprofun"]["params"]["format"] = 99
    with pytest.raises(ValueError, match="Upgrade"):
        co.get.iprofun(later)


def test_get_warns_after_samples_are_removed(fitted):
    fewer = fitted[fitted.obs_names[5:]].copy()
    for get in (co.get.cocoa, co.get.methylmix, co.get.iprofun):
        with pytest.warns(UserWarning, match="no longer in this object") as caught:
            get(fewer)
        assert caught[0].filename == __file__
    with pytest.warns(UserWarning, match="no longer"):
        assert_array_equal(co.get.dm_values(fewer).X, co.get.dm_values(fitted)[5:].X)


def test_editing_a_table_leaves_the_result_alone(fitted):
    table = co.get.iprofun(fitted)
    table.loc[:, "beta"] = 0.0
    assert co.get.iprofun(fitted)["beta"].abs().max() > 0


TOOLS = {
    "cocoa": lambda mdata, sets, **options: co.tl.cocoa(
        mdata, sets, **{"targets": "age", "n_permutations": 9} | options
    ),
    "methylmix": lambda mdata, _, **options: co.tl.methylmix(mdata, **options),
    "iprofun": lambda mdata, _, **options: co.tl.iprofun(mdata, **{"n_permutations": 2} | options),
}


@pytest.mark.parametrize("tool", TOOLS)
def test_copy_leaves_the_original_and_views_are_refused(mdata, sets, tool):
    before, view = state(mdata), mdata[mdata.obs_names[2:]]
    with pytest.raises(ValueError, match="view"):
        TOOLS[tool](view, sets)
    for source in (mdata, view):
        assert len(getattr(co.get, tool)(TOOLS[tool](source, sets, copy=True)))
    assert state(mdata) == before
    with pytest.raises(KeyError, match=f"Run `cisomics.tl.{tool}` first"):
        getattr(co.get, tool)(mdata)


def scaled(change):
    return lambda mdata: setattr(mdata["methylation"], "X", change(mdata["methylation"].X))


def renamed(name, change):
    return lambda mdata: setattr(mdata[name], "obs_names", change(mdata[name].obs_names))


def column(name, values):
    return lambda mdata: mdata.obs.__setitem__(name, np.resize(np.array(values, dtype=object), mdata.n_obs))


def var(name, field, values):
    return lambda mdata: setattr(mdata[name], "var", mdata[name].var.assign(**{field: values}))


BAD_INPUT = [
    ("methylmix", scaled(lambda x: 100 * x), {}, "beta values.*percentages"),
    ("methylmix", scaled(lambda x: np.log2(x / (1 - x))), {}, "beta values.*M-values"),
    ("methylmix", scaled(lambda x: x - 0.5), {}, "beta values.*add 0.5"),
    ("methylmix", renamed("rna", lambda names: "x" + names), {}, "no shared samples"),
    ("methylmix", var("rna", "gene", lambda table: "ENSG" + table.index), {}, "no shared genes.*ENSG"),
    ("methylmix", None, {"groupby": "tissue"}, "no column 'tissue'"),
    ("methylmix", None, {"reference": "healthy"}, "sample_type = 'healthy'"),
    ("methylmix", None, {"covariates": "Purity"}, "Did you mean 'purity'"),
    ("methylmix", None, {"expression_mod": "mrna"}, "Did you mean 'rna'"),
    ("methylmix", None, {"min_r2": 10}, "between 0 and 1"),
    ("methylmix", None, {"layer": "raw"}, "no layer 'raw'"),
    ("methylmix", None, {"case": "normal"}, "both take the samples"),
    ("methylmix", None, {"case": "Tumour"}, "Did you mean 'tumor'"),
    ("methylmix", None, {"cohort": "subtype"}, "No cohort can be fitted.*no reference samples"),
    ("methylmix", None, {"cohort": "sex", "reference": None}, "need a `reference`"),
    ("methylmix", None, {"links": "enhancers"}, "no column 'enhancers'"),
    ("methylmix", None, {"links": "start"}, "holds no genes"),
    ("methylmix", None, {"links": pd.DataFrame({"a": ["b"]})}, "columns `feature` and `gene`"),
    ("methylmix", None, {"links": pd.DataFrame({"probe": ["x"], "gene": ["y"]})}, "gene to none of the features"),
    ("methylmix", None, {"expression_test": "pairs", "expression_mod": None}, "need a MuData"),
    ("methylmix", None, {"expression_test": "pairs", "cross_validate": True}, "is for the regression"),
    ("methylmix", None, {"sign": "-"}, "`sign` must be one of"),
    ("methylmix", var("rna", "chromosome", "chrX"), {"expression_test": "empirical"}, "0 genes on other autosomes"),
    ("cocoa", lambda mdata: mdata.uns.update(genome="GRCh38"), {}, "hg38 and the region sets on simulated"),
    ("cocoa", lambda mdata: mdata.uns.pop("genome"), {}, "build of the data is unknown"),
    ("cocoa", lambda mdata: mdata["methylation"].uns.update(genome="hg19"), {}, "different genome builds"),
    ("cocoa", lambda mdata: mdata["methylation"].var.pop("start"), {}, "coordinate columns 'start'"),
    ("cocoa", var("methylation", "end", lambda table: table["start"]), {}, "zero-based"),
    ("cocoa", column("age", [1.0]), {}, "has to vary"),
    ("cocoa", column("age", [*range(30, 70), "unknown"]), {}, "mixes numbers with text.*unknown"),
    ("cocoa", None, {"targets": "Age"}, "Did you mean 'age'"),
    ("cocoa", None, {"targets": None}, "either `targets`"),
    ("cocoa", None, {"targets": None, "loadings": "PCs"}, "no loadings 'PCs'"),
    ("cocoa", None, {"metric": "cor"}, "`metric` must be one of"),
    ("cocoa", None, {"aggregate": "median", "weighting": "overlap"}, "`weighting`"),
    ("cocoa", None, {"n_permutations": 10**9}, "from 0 to 100,000"),
    ("cocoa", None, {"permutations": np.zeros((2, 70), int)}, "exactly once"),
    ("cocoa", None, {"mask_obs": "sex"}, "True and False"),
    ("cocoa", None, {"covariates": ["sex", "age"]}, "explain target 'age' wholly"),
    ("cocoa", None, {"targets": "sample_type", "covariates": "purity"}, "does not vary among the samples that have"),
    ("cocoa", None, {"covariates": "purity", "mask_obs": np.isin(np.arange(80), [20, 21, 22])}, "too few for 1 cov"),
    ("cocoa", None, {"targets": None, "loadings": "PCs", "covariates": "age"}, "Loadings cannot be adjusted"),
    ("cocoa", None, {"alternative": "less", "tail": "gamma"}, "`tail` must be one of"),
    ("cocoa", None, {"min_jaccard": 50}, "`min_jaccard` must lie"),
    ("cocoa", None, {"key_added": "a/b"}, "key_added"),
    ("iprofun", renamed("protein", lambda names: "x" + names), {}, "no shared samples"),
    ("iprofun", var("phospho", "gene", lambda table: table.index), {}, "no shared genes.*'phospho'"),
    ("iprofun", var("methylation", "gene", lambda table: table.index), {}, "no shared genes.*'methylation'"),
    ("iprofun", column("patient", [f"P{i}" for i in range(80)]), {"covariates": "patient"}, "different labels"),
    ("iprofun", column("age", [np.nan]), {"covariates": "age"}, "every covariate"),
    ("iprofun", None, {"covariates": {"RNA": ["age"]}}, "not a modality"),
    ("iprofun", None, {"outcomes": []}, "1 to 6"),
    ("iprofun", None, {"rule": "authors"}, "`rule`"),
    ("iprofun", None, {"max_fdr": 5}, "`max_fdr` must lie"),
    ("iprofun", None, {"predictors": "dm_values"}, "Run `cisomics.tl.methylmix` first"),
    ("iprofun", None, {"flavor": "paper"}, "`flavor`"),
    ("iprofun", None, {"n_jobs": 0}, "n_jobs"),
]


@pytest.mark.parametrize(("tool", "spoil", "options", "message"), BAD_INPUT, ids=[case[-1] for case in BAD_INPUT])
def test_bad_input_names_its_cause_and_changes_nothing(mdata, sets, tool, spoil, options, message):
    if spoil:
        spoil(mdata)
    before = state(mdata)
    with pytest.raises((ValueError, KeyError), match=message):
        TOOLS[tool](mdata, sets, **options)
    assert state(mdata) == before


@pytest.mark.parametrize("slip", ["stage ii", "Stage  II ", "Stage II.", "Stage \uff29\uff29"])
def test_one_group_spelled_in_two_ways_is_refused_everywhere(mdata, sets, slip):
    mdata.obs["stage"] = np.resize(["Stage I", "Stage II", slip], mdata.n_obs)
    calls = [
        *(
            partial(co.tl.cocoa, mdata, sets, **{"targets": "age", role: "stage"})
            for role in ("targets", "covariates", "strata")
        ),
        *(
            partial(co.tl.survival, mdata, time="time", event="event", **{role: "stage"})
            for role in ("features", "covariates", "strata", "cohort")
        ),
        partial(co.tl.association, mdata, "age", "stage"),
        partial(co.tl.methylmix, mdata, covariates="stage"),
        partial(co.tl.methylmix, mdata, cohort="stage"),
        partial(co.tl.methylmix, mdata, groupby="stage", reference="Stage II"),
        partial(co.tl.signatures, mdata, "stage"),
        partial(co.tl.centroids, mdata, "stage", mod="rna"),
        partial(co.tl.split_samples, mdata, "stage"),
        partial(co.tl.iprofun, mdata, covariates="stage"),
        partial(co.pp.combat, mdata, "stage"),
    ]
    for call in calls:
        with pytest.raises(ValueError, match="Spell them alike"):
            call()
    mdata.obs["genotype"] = np.resize(["AA", "Aa", "aa"], mdata.n_obs)
    co.tl.association(mdata, "age", "genotype")


def test_sets_of_unknown_build_and_repeated_samples_are_refused(mdata):
    with pytest.raises(ValueError, match="build of the region sets is unknown"):
        co.tl.cocoa(mdata, {"a": points([1])}, "age")
    adata = mdata["methylation"].copy()
    adata.obs.index = ["same"] * adata.n_obs
    with pytest.raises(ValueError, match=r"repeated.*'same'"):
        co.tl.methylmix(adata)
