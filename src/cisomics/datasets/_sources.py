"""Where each real data file comes from: its makers' repository, pinned by commit and SHA-256."""

from typing import NamedTuple


class Source(NamedTuple):
    """Files that share a local folder and an upstream one."""

    folder: str
    upstream: str
    checksums: dict[str, str]


SOURCES = (
    Source(
        "cocoa",
        "databio/COCOA/26a27724a6065e8c10efe4d36f687d3ef5f4ad59/data",
        {
            "brcaMethylData1.RData": "f4e647e426d9c88be8d6ba278cb87381c7081140a6413a76d7b6134929fb2b65",
            "brcaMCoord1.RData": "5ab62e3c7955661c50d32e604a1cfd8f1586107821441d965e2be67f7631ff0a",
            "brcaATACData1.RData": "5a14d90183aa69493d2404a31ad2f64f8d4dcd0f201d1197b3cc053112a545d8",
            "brcaATACCoord1.RData": "2b41d1ecb76b46b63751d792a34a18dea1b806078d3eb61efeaf1f71b3eff2b2",
            "brcaMetadata.RData": "9ccd2ce28dfd970055214400174505876ae91e2d7ee6b8e8eaa9f262dec12000",
            "brcaPCScores657.RData": "5c1b022721fc86c970fc9a0fadb514f323df2548e443f57905c35a3b95e24e3a",
            "esr1_chr1.RData": "ef9d78187aa0a06e3dc456b7038c2c8ced639ef20efd9eaa2485532d18519dee",
            "gata3_chr1.RData": "d2fdaf31b4ea1092b61d0bc591a14bbc803839c9ef7b5c6a6456542b881a65de",
            "nrf1_chr1.RData": "cb78bc3afa78249829fb663c03431e26c8bc5350ed3b93d6999617bb8453dd5e",
            "atf3_chr1.RData": "2a454901a15dd951caa6b8aff1a165ed3e8f6212569063260dc31f59c9ddede3",
        },
    ),
    Source(
        "methylmix",
        "gevaertlab/MethylMix/08871cc08106ba4d17e16b64dfb6c6cf3560e548/data",
        {
            "METcancer.rda": "12a1142b4ef3e7022a07f6a58db3280bdec5a5a35b772a1f4c9df57b24166e9e",
            "METnormal.rda": "78ee60e6d2b5448ec3083cd58c5ed2336747d643058c2c6cb76d488247a67c9f",
            "GEcancer.rda": "8cf94514d3672d1a07873458c771f0d786bb221598fdde3978d54466df74a14c",
        },
    ),
    Source(
        "tcga_methylstates",
        "gevaertlab/AMARETTO/7318e480bc6eb734586b089eea5f1c0d02e22285/inst/extdata",
        {
            "MethylStates.rda": "3e0ac6880f4a1cd31d372e3c004ef1627311aec37b1eeb39a030e48ee472cef2",
        },
    ),
    Source(
        "iprofun_ov",
        "songxiaoyu/iProFun/5e8d51ccea0e11159f2d4edfa1878f1a067104ff/data",
        {
            "cna.rda": "8d7ff2f8d93f6cff7fe86498252d75034c379c437f5308044542eb40c1f8ebcf",
            "rna.rda": "22d88ad783d6f60da99253154b6eab9af49e4ec7377e1e41b2a522807b41b53e",
            "protein.rda": "d0763e5a61b5badaa76344a27be732cc0c917e67b4216abdec25836234329119",
            "phospho.rda": "734633b10a23639c5407399fb70e37ef6d4fa1de762e8aba02348e60ece50cff",
            "rna_pc_1_3.rda": "5a9494cec4ea8ca47c64060516842ef77a1a9cd0ccf40057ffcf52f75751a26e",
            "protein_pc_1_3.rda": "0e40d95682c239158517af690e5697841d5a11fa5cc27a5862fd629a0e5ef253",
            "phospho_pc_1_3.rda": "3323f17b54b907f664021c04e1be75200cac599ada1e02793d400800c560c7e2",
        },
    ),
    Source(
        "iprofun_lscc",
        "songxiaoyu/iProFun/6a0e1c39f830f6c2bd7ff69727a4ff78a4c4056d/data",
        {
            "lscc_iProFun_Data.rda": "a2604422511728835a0bf47017d9b93727aa088ef06bcc4b47416e7baf0fcdef",
        },
    ),
    Source(
        "annotation/genome_hg19",
        "stephenturner/annotables/d2e86c7e2ca024d332e0b77db208ae685f59a527/data",
        {
            "grch37.rda": "09bf1a780c2be854b61dcdc676de4320452e338485966cd8c11b4b5ff9497a09",
        },
    ),
    Source(
        "annotation/genome_hg19",
        "eliopato/pylluminator-data/ec1ac8366f732b6bf583f7d6731a9e35ed7d930b/genome_info/hg19",
        {
            "chromosome_regions.csv.zip": "0fc4ab213175be3fde54717eeab34e1c9b98e01b45f54af922d393ebed7cc756",
        },
    ),
    Source(
        "annotation/genome_hg38",
        "stephenturner/annotables/d2e86c7e2ca024d332e0b77db208ae685f59a527/data",
        {
            "grch38.rda": "3bc604e67fb1ae4fd51c47612c7dc38f936dd889905724803290e5ff39634c45",
        },
    ),
    Source(
        "annotation/genome_hg38",
        "eliopato/pylluminator-data/ec1ac8366f732b6bf583f7d6731a9e35ed7d930b/genome_info/hg38",
        {
            "chromosome_regions.csv.zip": "6a36450a3d2871e9a1ee8c7d49f4f05966eb6cf14c9ea1501ea63210590541cb",
        },
    ),
)
