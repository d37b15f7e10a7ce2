"""The papers that a methods paragraph may cite."""

from typing import NamedTuple


class Reference(NamedTuple):
    """A paper, as the text cites it and as the list gives it."""

    short: str
    full: str
    doi: str


REFERENCES = {
    "impute_knn": Reference(
        "Troyanskaya et al. 2001",
        "Troyanskaya O, et al. (2001). Missing value estimation methods for DNA microarrays. "
        "Bioinformatics 17:520-525.",
        "10.1093/bioinformatics/17.6.520",
    ),
    "combat": Reference(
        "Johnson et al. 2007",
        "Johnson WE, Li C, Rabinovic A (2007). Adjusting batch effects in microarray expression data using empirical "
        "Bayes methods. Biostatistics 8:118-127.",
        "10.1093/biostatistics/kxj037",
    ),
    "cocoa": Reference(
        "Lawson et al. 2020",
        "Lawson JT, Smith JP, Bekiranov S, Garrett-Bakelman FE, Sheffield NC (2020). COCOA: coordinate covariation "
        "analysis of epigenetic heterogeneity. Genome Biology 21:240.",
        "10.1186/s13059-020-02139-4",
    ),
    "methylmix": Reference(
        "Gevaert et al. 2015",
        "Gevaert O, Tibshirani R, Plevritis SK (2015). Pancancer analysis of DNA methylation-driven genes using "
        "MethylMix. Genome Biology 16:17.",
        "10.1186/s13059-014-0579-8",
    ),
    "epimix": Reference(
        "Zheng et al. 2023",
        "Zheng Y, Jun J, Brennan K, Gevaert O (2023). EpiMix is an integrative tool for epigenomic subtyping using DNA "
        "methylation. Cell Reports Methods, 100515.",
        "10.1016/j.crmeth.2023.100515",
    ),
    "consensus_cluster": Reference(
        "Monti et al. 2003",
        "Monti S, Tamayo P, Mesirov J, Golub T (2003). Consensus clustering: a resampling-based method for class "
        "discovery and visualization of gene expression microarray data. Machine Learning 52:91-118.",
        "10.1023/A:1023949509487",
    ),
    "iprofun": Reference(
        "Song et al. 2019",
        "Song X, Ji J, Gleason KJ, Yang F, Martignetti JA, Chen LS, Wang P (2019). Insights into impact of DNA copy "
        "number alteration and methylation on the proteogenomic landscape of human ovarian cancer via a multi-omics "
        "integrative analysis. Molecular & Cellular Proteomics 18:S52-S65.",
        "10.1074/mcp.RA118.001220",
    ),
}
