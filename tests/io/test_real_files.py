"""Real annotation files, against each other and against the facts that their sources state."""

import numpy as np
import pandas as pd
import pytest
from helpers import DATASETS, assay, needs_real_data
from numpy.testing import assert_array_equal

import cisomics as co

pytestmark = needs_real_data
ANNOTATION = DATASETS / "annotation"


def test_real_probes_fit_their_own_build_and_not_the_other():
    paths = {build: ANNOTATION / f"hm27_{build}/probe_infos.csv.zip" for build in ("hg19", "hg38")}
    manifests = {build: co.io.read_manifest(path, genome=build) for build, path in paths.items()}
    assert [len(manifest) for manifest in manifests.values()] == [27_578] * 2
    assert manifests["hg38"].loc["cg00000292", ["start", "gene"]].tolist() == [28_878_778, "AC009093.11;ATP2A1"]
    for build, other in (("hg19", "hg38"), ("hg38", "hg19")):
        with pytest.warns(UserWarning, match=f"labelled {other}.*All positions fit {build}"):
            co.io.read_manifest(paths[build], genome=other)


def test_promoters_give_promoter_probes_the_genes_that_their_manifest_has():
    manifest = co.io.read_manifest(ANNOTATION / "hm27_hg19/probe_infos.csv.zip", genome="hg19").dropna()
    adata = assay(np.zeros((1, len(manifest))), features=manifest.index)
    co.pp.annotate(adata, manifest.drop(columns="gene"))
    co.pp.annotate(adata, co.datasets.genes("hg19"))
    pairs = pd.concat([adata.var["gene"], manifest["gene"]], axis=1).dropna().to_numpy()
    assert len(pairs) > 0.6 * len(manifest)
    assert np.mean([not set(ours.split(";")).isdisjoint(theirs.split(";")) for ours, theirs in pairs]) > 0.9


def test_cytobands_and_gene_sets():
    ours = co.io.read_cytobands(ANNOTATION / "genome_hg19/cytoBand.txt").sort_values(["chromosome", "start"])
    assert_array_equal(ours, co.datasets.cytobands("hg19").sort_values(["chromosome", "start"]))
    sets = co.io.read_gmt(DATASETS / "genesets/wikipathways_human_symbol.gmt")
    assert sets[["gene_set", "gene"]].nunique().tolist() == [457, 5831]
