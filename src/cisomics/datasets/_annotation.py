"""Genes and cytobands of the human genome."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from cisomics._genome import band_table, canonical_build, index_by_symbol
from cisomics._messages import check_choice
from cisomics.datasets._download import fetch, read_r_file

_GENE_FILES = {"hg19": "grch37.rda", "hg38": "grch38.rda"}
_CHROMOSOMES = [*map(str, range(1, 23)), "X", "Y", "MT"]


def _build(genome: str) -> str:
    build = str(canonical_build(genome))
    check_choice("genome", build, _GENE_FILES)
    return build


def cytobands(genome: str) -> pd.DataFrame:
    """Load the chromosome bands of the UCSC Genome Browser, as packaged by pylluminator.

    Parameters
    ----------
    genome
        `"hg19"` or `"hg38"`.

    Returns
    -------
    A row a band, in genome order: `chromosome`, `start`, `end` (zero-based, half-open), `band` (`p36.33`),
    `arm` (`1p`) and `stain`. `.attrs["genome"]` names the build.

    Examples
    --------
    >>> import cisomics as co
    >>> co.datasets.cytobands("hg38")["band"].tolist()[:2]
    ['p36.33', 'p36.32']
    """
    build = _build(genome)
    bands = pd.read_csv(fetch(f"annotation/genome_{build}/chromosome_regions.csv.zip"), dtype={"chromosome": str})
    bands = bands.rename(columns={"name": "band", "giemsa_staining": "stain"})
    bands = bands[bands["chromosome"].isin(_CHROMOSOMES)]
    bands = bands.iloc[np.lexsort((bands["start"], bands["chromosome"].map(_CHROMOSOMES.index)))]
    return band_table(bands.assign(chromosome="chr" + bands["chromosome"]), build)


def genes(genome: str) -> pd.DataFrame:
    """Load gene positions from Ensembl, as packaged by annotables.

    Parameters
    ----------
    genome
        `"hg19"` or `"hg38"`.

    Returns
    -------
    A row a symbol: `chromosome`, `start`, `end` (zero-based, half-open), `strand`, `gene`, `ensembl_id` and `biotype`.
    A symbol with several genes gets the protein-coding one, then the longest. Only whole chromosomes are included.
    `.attrs["genome"]` names the build.

    Examples
    --------
    >>> import cisomics as co
    >>> co.datasets.genes("hg38").loc["AKT1", "chromosome"]
    'chr14'
    """
    build = _build(genome)
    table = _gene_table(fetch(f"annotation/genome_{build}/{_GENE_FILES[build]}")).copy()
    table.attrs["genome"] = build
    return table


@cache  # decoding R's strings takes seconds
def _gene_table(path: Path) -> pd.DataFrame:
    raw = read_r_file(path)[path.stem]
    raw = raw[raw["chr"].isin(_CHROMOSOMES) & (raw["symbol"].fillna("") != "")]
    table = pd.DataFrame(
        {
            "chromosome": "chr" + raw["chr"].astype(str).replace("MT", "M"),
            "start": raw["start"].astype(np.int64) - 1,
            "end": raw["end"].astype(np.int64),
            "strand": np.where(raw["strand"].astype(int) > 0, "+", "-"),
            "gene": raw["symbol"].astype(str),
            "ensembl_id": raw["ensgene"].astype(str),
            "biotype": raw["biotype"].astype(str),
        }
    )
    return index_by_symbol(table).drop_duplicates("gene")
