"""What every public function has in common, and what it says to a new user's slips."""

import inspect
import subprocess
import sys

import matplotlib.pyplot as plt
import pandas as pd
import pytest

import cisomics as co
from cisomics._messages import suggest

ROOMS = ("io", "pp", "tl", "get", "pl", "datasets")
PUBLIC = {f"{room}.{name}": getattr(getattr(co, room), name) for room in ROOMS for name in getattr(co, room).__all__}
# In the order in which they end a signature.
COMMON = {"mask_obs": None, "mask_var": None, "rng": 0, "n_jobs": None, "key_added": ..., "copy": False, "ax": None}


@pytest.mark.parametrize("name", PUBLIC)
def test_a_function_documents_its_arguments_and_has_an_example(name):
    parameters, text = inspect.signature(PUBLIC[name]).parameters.values(), inspect.getdoc(PUBLIC[name])
    assert sum(own.kind == own.POSITIONAL_OR_KEYWORD for own in parameters) <= 3
    assert not any(own.kind in (own.VAR_KEYWORD, own.VAR_POSITIONAL) for own in parameters)
    described = text.partition("Parameters\n")[2].partition("Returns\n")[0]
    assert {own.name for own in parameters} <= {word for line in described.splitlines() for word in line.split(", ")}
    assert f"co.{name}(" in text.partition("Examples\n")[2]


@pytest.mark.parametrize("name", PUBLIC)
def test_common_arguments_have_one_default_and_one_order(name):
    parameters = inspect.signature(PUBLIC[name]).parameters
    own = [parameters[argument] for argument in parameters if argument in COMMON]
    assert [one.name for one in own] == [argument for argument in COMMON if argument in parameters]
    assert all(one.kind == one.KEYWORD_ONLY and COMMON[one.name] in (one.default, ...) for one in own)
    assert ("ax" in parameters) == name.startswith("pl.")
    assert ("copy" in parameters) or not name.startswith("tl.") or name == "tl.iprofun_from_stats"


def called(name, data):
    required = [own for own in inspect.signature(PUBLIC[name]).parameters.values() if own.default is own.empty][1:]
    PUBLIC[name](data, **{own.name: ["a", "b"] if own.name == "columns" else "name" for own in required})


READERS = [name for name in PUBLIC if name.startswith(("get.", "pl."))]


@pytest.mark.parametrize("name", READERS)
def test_a_table_or_plot_refuses_what_is_no_cohort(name):
    with pytest.raises(TypeError, match="Expected an AnnData or MuData"):
        called(name, "cohort.h5mu")


def test_a_table_or_plot_before_its_tool_names_the_tool(mdata):
    of_any_cohort = ("sample_overlap", "sample_matching", "preprocessing", "cluster_agreement", "subtype_composition")
    for name in (name for name in READERS if not name.endswith(of_any_cohort)):
        with pytest.raises(KeyError, match=r"Run `cisomics\.tl\."):
            called(name, mdata)


SLIPS = [
    (lambda own: co.pl.iprofun_gene(own, "gene0021"), KeyError, "Did you mean 'GENE0021'"),
    (lambda own: co.pl.iprofun_gene(own, ["GENE0021"]), TypeError, "One name"),
    (lambda own: co.pl.methylmix_mixture(own, ["GENE0021"]), TypeError, "One name"),
    (lambda own: co.pl.subtype_composition(own, "sex"), KeyError, "Run `cisomics.tl.consensus_cluster`"),
    (lambda own: co.pl.cocoa_ranks(own, ax=plt.Figure().subplots(2)), TypeError, "one Matplotlib axes"),
    (lambda own: co.get.cocoa(own, key="cocao"), KeyError, "one of its keys: 'cocoa'"),
    (lambda own: co.get.iprofun(own["cna"]), KeyError, "pass the MuData"),
    (lambda own: co.get.methylmix(None), TypeError, "work in place"),
    (lambda own: co.tl.cocoa(own, "age"), TypeError, "read_region_sets"),
    (lambda own: co.tl.association(own, "X_pca", "age"), KeyError, "Run `cisomics.tl.pca`"),
    (lambda own: co.tl.pca(own, key_added="methylmix"), ValueError, "would overwrite"),
    (lambda own: co.tl.association(own, "age", "sex", key_added="sample_matching"), ValueError, "cannot be"),
]


@pytest.mark.parametrize(("call", "error", "message"), SLIPS, ids=[case[-1] for case in SLIPS])
def test_a_slip_is_explained(fitted, call, error, message):
    with pytest.raises(error, match=message):
        call(fitted.copy())


@pytest.mark.parametrize("tool", ["cocoa_signal", "cocoa_profile", "cocoa_regions"])
def test_a_follow_up_does_not_overwrite_another_result(fitted, sets, tool):
    with pytest.raises(ValueError, match="would overwrite"):
        getattr(co.tl, tool)(fitted.copy(), sets, key_added="methylmix")


def test_equally_near_names_are_all_offered():
    assert suggest("akt", ["AKT2", "AKT1", "AKT1S1", "TP53"]) == "Did you mean 'AKT1' or 'AKT2'?"


def test_renamed_features_give_an_error_and_not_an_empty_answer(fitted, sets):
    renamed = co.tl.cocoa_regions(fitted, sets, "polycomb_targets", copy=True)
    for name, own in renamed.mod.items():
        own.var_names = f"{name}:" + own.var_names
    for call in (
        co.get.dm_values,
        lambda own: co.get.iprofun_values(own, "GENE0021"),
        lambda own: co.get.cocoa_loci(own, target="age"),
    ):
        with pytest.raises(ValueError, match="renamed or removed"):
            call(renamed)
    pd.testing.assert_frame_equal(co.get.methylmix(renamed), co.get.methylmix(fitted))


@pytest.mark.parametrize(
    ("module", "call", "extra"),
    [
        ("dask", lambda _: co.io.read_lazy("cohort.h5mu"), "dask"),
        ("dask", lambda _: co.io.convert_matrix("beta.tsv", "beta.zarr"), "dask"),
        ("rdata", lambda _: co.datasets.gbm(), "data"),
        ("mofapy2", lambda own: co.tl.mofa(own, 2), "mofa"),
    ],
)
def test_a_missing_extra_names_its_install_command(mdata, monkeypatch, module, call, extra):
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.delenv("CISOMICS_DATA", raising=False)
    with pytest.raises(ImportError, match=rf'pip install "\.\[{extra}\]"'):
        call(mdata)


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import cisomics._cli", "numpy"),
        ("import cisomics as co; co.io, co.get, co.pl, co.datasets", "numba scanpy muon pooch matplotlib.pyplot"),
        ("import cisomics as co; co.pp, co.tl", "scanpy muon"),
    ],
)
def test_heavy_libraries_load_on_first_use(code, unwanted):
    check = f"{code}; import sys; assert not set({unwanted.split()}) & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
