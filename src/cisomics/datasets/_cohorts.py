"""The example cohorts of the three R packages."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from cisomics import io
from cisomics._genome import RegionSets
from cisomics.datasets._annotation import genes
from cisomics.datasets._download import fetch, read_r_file, read_r_object

# Symbols that changed between the ovarian study and the hg38 annotation.
_RENAMED_GENES = {
    "FAM103A1": "RAMAC",
    "H2AFY": "MACROH2A1",
    "H2AFY2": "MACROH2A2",
    "HIST1H1D": "H1-3",
    "HIST1H1E": "H1-4",
    "HIST1H4A": "H4C1",
    "MRVI1": "IRAG1",
    "SSFA2": "ITPRID2",
}


def brca_chr1() -> tuple[MuData, RegionSets]:
    """Load COCOA's example: TCGA breast tumours on part of chromosome 1 (Lawson et al. 2020; Corces et al. 2018).

    Returns
    -------
    A MuData on hg38 with `methylation` (300 x 6,004) and `atac` (37 x 4,053). Its `.obs` has `PC1` to `PC4` of the
    whole methylation array, `ER_status` and other clinical columns. And the ChIP-seq region sets `ESR1`, `GATA3`,
    `NRF1` and `ATF3`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, sets = co.datasets.brca_chr1()
    >>> mdata["methylation"].shape, list(sets)
    ((300, 6004), ['ESR1', 'GATA3', 'NRF1', 'ATF3'])
    """
    assays = {}
    for name, values, ranges in (("methylation", "MethylData1", "MCoord1"), ("atac", "ATACData1", "ATACCoord1")):
        matrix, loci = read_r_object(f"cocoa/brca{values}.RData"), _ranges(f"cocoa/brca{ranges}.RData")
        loci.index = _text(loci["chromosome"] + ":" + loci["start"].astype(str) + "-" + loci["end"].astype(str))
        assays[name] = _assay(matrix.to_numpy(), matrix["dim_1"], loci.assign(gene=pd.Categorical([None] * len(loci))))
    clinical = read_r_object("cocoa/brcaMetadata.RData").drop(columns="subject_ID")
    clinical = clinical.join(read_r_object("cocoa/brcaPCScores657.RData").filter(regex="^PC"))
    sets = {name: _ranges(f"cocoa/{name.lower()}_chr1.RData") for name in ("ESR1", "GATA3", "NRF1", "ATF3")}
    return io.cohort(assays, samples=clinical, genome="hg38"), RegionSets(sets, genome="hg38")


def gbm() -> MuData:
    """Load MethylMix's example: 14 genes in TCGA glioblastomas (Gevaert et al. 2015; Noushmehr et al. 2010).

    Returns
    -------
    `methylation` of 251 tumours and 4 normal brains, told apart by `.obs["sample_type"]`, and `rna` of the tumours.

    Examples
    --------
    >>> import cisomics as co
    >>> co.datasets.gbm().obs["sample_type"].value_counts().to_dict()
    {'tumor': 251, 'normal': 4}
    """
    tumours, normals, rna = (
        read_r_object(f"methylmix/{name}.rda").to_pandas() for name in ("METcancer", "METnormal", "GEcancer")
    )
    beta = tumours.join(normals)
    types = pd.DataFrame({"sample_type": np.where(beta.columns.isin(normals.columns), "normal", "tumor")}, beta.columns)
    assays = {
        name: _assay(table.to_numpy(), table.columns, pd.DataFrame(index=_text(table.index)))
        for name, table in (("methylation", beta), ("rna", rna))
    }
    return io.cohort(assays, samples=types)


def tcga_dm_values() -> dict[str, AnnData]:
    """Load the DM-values that MethylMix's authors distribute with AMARETTO, for 24 cohorts of The Cancer Genome Atlas.

    They are a later fit than the paper's, with settings that are not recorded. COADREAD, which repeats the patients
    of COAD and READ, is left out.

    Returns
    -------
    For each cancer's code, patients x its own driver genes. Patients are named as in `TCGA-04-1525`.

    Examples
    --------
    >>> import cisomics as co
    >>> co.datasets.tcga_dm_values()["GBM"].n_obs
    402
    """
    return {
        str(name): _assay(
            own.to_numpy(), _text(own["dim_1"]).str.replace(".", "-"), pd.DataFrame(index=_text(own["dim_0"]))
        )
        for name, own in read_r_object("tcga_methylstates/MethylStates.rda").items()
        if name != "COADREAD"
    }


def ovarian() -> MuData:
    """Load the iProFun paper's cohort: 676 genes in TCGA and CPTAC ovarian tumours (Song et al. 2019).

    Returns
    -------
    `cna` and `rna` of 525 tumours, `protein` of 171 and `phospho` (1,591 sites) of 68, with gene positions on hg38.
    Each outcome's `.obs` has its own genotype components, `PC1` to `PC3`. The paper's methylation was not released.

    Examples
    --------
    >>> import cisomics as co
    >>> co.datasets.ovarian()["phospho"].shape
    (68, 1591)
    """
    positions = genes("hg38")[["chromosome", "start", "end", "strand"]]
    assays = {}
    for name in ("cna", "rna", "protein", "phospho"):
        assay = assays[name] = _gene_table(read_r_object(f"iprofun_ov/{name}.rda"), "Gene_ID", "phospho_ID")
        for column, values in positions.loc[[_RENAMED_GENES.get(gene, gene) for gene in assay.var["gene"]]].items():
            assay.var[column] = values.to_numpy()
        if name != "cna":
            components = read_r_object(f"iprofun_ov/{name}_pc_1_3.rda")[assay.obs_names]
            assay.obs[["PC1", "PC2", "PC3"]] = components.to_numpy(np.float64).T
    return io.cohort(assays, genome="hg38")


def lscc() -> MuData:
    """Load iProFun's example: 108 CPTAC lung squamous cell carcinomas (Satpathy et al. 2021).

    Returns
    -------
    `cna`, `mutation`, `rna`, `protein` and `phospho`, whose genes differ, and `age` and `sex` in `.obs`.

    Examples
    --------
    >>> import cisomics as co
    >>> list(co.datasets.lscc().mod)
    ['cna', 'mutation', 'rna', 'protein', 'phospho']
    """
    tables = read_r_file(fetch("iprofun_lscc/lscc_iProFun_Data.rda"))
    names = {"cna": "cnv", "mutation": "mut", "rna": "rna", "protein": "protein", "phospho": "phospho"}
    covariates = tables["cov"].T.astype(np.float64)
    clinical = pd.DataFrame({"age": covariates["Age"], "sex": covariates["Female"].map({0: "male", 1: "female"})})
    assays = {name: _gene_table(tables[key], "geneSymbol", "id") for name, key in names.items()}
    return io.cohort(assays, samples=clinical)


def _text(values: Any) -> pd.Index:
    return pd.Index([str(value) for value in np.asarray(values)], dtype=str)


def _assay(by_feature: np.ndarray, samples: Any, var: pd.DataFrame) -> AnnData:
    return AnnData(np.ascontiguousarray(by_feature.T, np.float64), obs=pd.DataFrame(index=_text(samples)), var=var)


def _gene_table(table: pd.DataFrame, gene: str, site: str) -> AnnData:
    values = table.drop(columns=[gene, site], errors="ignore")
    var = pd.DataFrame({"gene": pd.Categorical(_text(table[gene]))}, index=_text(table.get(site, table[gene])))
    return _assay(values.to_numpy(np.float64, na_value=np.nan), values.columns, var)


def _ranges(name: str) -> pd.DataFrame:
    """Read a GRanges, which is one-based and closed."""
    granges = read_r_object(name)
    starts = np.asarray(granges.ranges.start, np.int64) - 1
    chromosomes = _text(np.repeat(np.asarray(granges.seqnames.values), granges.seqnames.lengths))
    return pd.DataFrame({"chromosome": chromosomes, "start": starts, "end": starts + np.asarray(granges.ranges.width)})
