"""A simulated cohort whose answers are known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData
from scipy.special import expit, logit

from cisomics import _data, io
from cisomics._genome import COORDINATES, RegionSets, band_table
from cisomics._messages import check_count
from cisomics._stats.permutations import resolve_seed
from cisomics._types import Floats, Seed

_GENOME = "simulated"
_N_CHROMOSOMES, _GENE_SPACING = 10, 400_000
_SUBTYPES = {"luminal": 0.5, "basal": 0.3, "immune": 0.2}
_OUTCOMES = ("rna", "protein", "phospho")
# The chance that an effect reaches none, one, two or all three of the outcomes, in that order.
_CNA_REACH, _DRIVER_REACH = (0.2, 0.2, 0.25, 0.35), (0.0, 0.3, 0.4, 0.3)
_PROMOTERS = {"stable": 0.76, "hyper": 0.09, "hypo": 0.04, "dual": 0.02, "passenger": 0.09}
_FOLLOW_PURITY = 0.015
_PLANTED_SETS = {"luminal_enhancers": "subtype=luminal", "basal_enhancers": "subtype=basal", "polycomb_targets": "age"}
_N_BACKGROUND_SETS, _REGIONS_PER_SET, _MIN_ELEMENTS, _ELEMENTS_PER_GENE = 37, 150, 4000, 6


def simulate(
    *, n_samples: int = 200, n_genes: int = 1000, n_normals: int = 20, rng: Seed = 0
) -> tuple[MuData, RegionSets]:
    """Simulate a cancer cohort with something for each method to find.

    Tumours have one of three subtypes, and a purity that dilutes their differences. Copy number changes by arm and in
    focal segments, and carries through to none, some or all of a gene's traits. Some promoters gain or lose
    methylation in a share of the tumours: drivers change expression, passengers do not. A few promoters follow purity,
    as their genes' traits do, and pass for drivers unless purity is a covariate. Three region sets follow the subtypes
    or age, among 37 that follow nothing. Proteomics has gaps, and lacks some genes and samples.

    Parameters
    ----------
    n_samples
        Tumours, at least 20.
    n_genes
        Genes, at least 20. Each has one to three promoter CpGs; about 18 times as many lie between genes.
    n_normals
        Normal samples, which have methylation and mRNA.
    rng
        The seed.

    Returns
    -------
    A MuData with `methylation`, `cna`, `rna`, `protein` and `phospho`; and region sets on the same made-up genome.
    `.obs` has `sample_type`, `subtype`, `age`, `sex`, `purity`, `time` (months) and `event`. `.uns["cytobands"]` has
    the arms, and `.uns["truth"]` has:

    `cocoa`
        `region_set` and the `target` it follows.
    `methylmix`
        For each promoter CpG: `feature`, `gene`, `direction`, `prevalence` and `driver`.
    `iprofun`
        For each `predictor`, `feature`, `gene` and `outcome`, the true `beta`; 0 for no effect.
    `genes`
        Each `gene`'s `role`, the first that applies: `methylation cascade`, `methylation driver`, `confounded by
        purity`, `methylated but silent`, `copy number alone` or `none`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, sets = co.datasets.simulate(n_samples=50, n_genes=100)
    >>> list(mdata.mod), len(sets)
    (['methylation', 'cna', 'rna', 'protein', 'phospho'], 40)
    """
    check_count("n_samples", n_samples, 20, 100_000)
    check_count("n_genes", n_genes, 20, 100_000)
    check_count("n_normals", n_normals, 0, 100_000)
    generator = np.random.default_rng(resolve_seed(rng))
    clinical, genes = _clinical(generator, n_samples, n_normals), _genes(n_genes)
    cna = _copy_number(generator, clinical, genes)
    for_flanks, for_purity = generator.spawn(2)
    promoters = _promoters(generator, for_purity, clinical, genes)
    distal, sets = _distal_elements(generator, for_flanks, clinical, genes)
    outcomes, effects = _outcomes(generator, clinical, genes, cna, promoters)

    var = pd.concat([promoters.cpgs.var, distal.var], ignore_index=True)
    var.index = pd.Index([f"cg{number:08d}" for number in range(len(var))])
    order = np.lexsort((var["start"], var["chromosome"].str[3:].astype(int)))
    beta = np.hstack([promoters.cpgs.beta, distal.beta])[:, order].astype(np.float32, order="C")
    assays = {
        "methylation": _assay(beta, clinical.index, var.iloc[order]),
        "cna": _assay(cna[:n_samples], clinical.index[:n_samples], genes),
        **outcomes,
    }
    mdata = io.cohort(assays, samples=clinical, genome=_GENOME)
    mdata.uns[_data.CYTOBANDS] = _data.storable(_arms(genes))
    calls = promoters.truth.assign(feature=var.index[: len(promoters.truth)])
    mdata.uns["truth"] = _data.storable(
        {
            "cocoa": pd.DataFrame({"region_set": list(_PLANTED_SETS), "target": list(_PLANTED_SETS.values())}),
            "methylmix": calls[["feature", "gene", "direction", "prevalence", "driver"]],
            "iprofun": _effect_table(effects, genes, calls),
            "genes": _roles(effects, genes, promoters),
        }
    )
    return mdata, sets


@dataclass(frozen=True)
class _CpGs:
    beta: Floats
    var: pd.DataFrame


@dataclass(frozen=True)
class _Promoters:
    cpgs: _CpGs
    truth: pd.DataFrame
    lead: Floats  # samples x genes: each gene's first CpG, the only one that can act
    is_driver: np.ndarray
    follows_purity: np.ndarray


def _assay(values: Floats, samples: pd.Index, var: pd.DataFrame) -> AnnData:
    return AnnData(values, obs=pd.DataFrame(index=samples), var=_data.storable(var))


def _choose(generator: np.random.Generator, chances: dict[str, float], size: int) -> np.ndarray:
    return generator.choice(list(chances), size, p=list(chances.values()))


def _clinical(generator: np.random.Generator, n_tumours: int, n_normals: int) -> pd.DataFrame:
    n = n_tumours + n_normals
    age, subtype = generator.normal(61, 11, n).clip(25, 90).round(), _choose(generator, _SUBTYPES, n)
    death = generator.exponential(70, n) / np.exp(0.9 * (subtype == "basal") + 0.03 * (age - 61))
    follow_up = generator.uniform(12, 120, n)
    table = pd.DataFrame(
        {
            "sample_type": ["tumor"] * n_tumours + ["normal"] * n_normals,
            "subtype": subtype,
            "age": age,
            "sex": generator.choice(["female", "male"], n),
            "purity": generator.beta(16, 4, n).round(2),
            "time": np.minimum(death, follow_up).round(1) + 0.1,
            "event": (death <= follow_up).astype(float),
        },
        index=[f"T{i + 1:03d}" for i in range(n_tumours)] + [f"N{i + 1:03d}" for i in range(n_normals)],
    )
    table.loc[table["sample_type"] == "normal", ["subtype", "purity", "time", "event"]] = np.nan
    return table


def _purity(clinical: pd.DataFrame) -> Floats:
    return clinical[["purity"]].fillna(0).to_numpy()


def _genes(n_genes: int) -> pd.DataFrame:
    chromosome, place = np.divmod(np.arange(n_genes), -(-n_genes // _N_CHROMOSOMES))
    names, starts = [f"GENE{i + 1:04d}" for i in range(n_genes)], (place + 1) * _GENE_SPACING
    columns = {
        "gene": names,
        "chromosome": [f"chr{i + 1}" for i in chromosome],
        "start": starts,
        "end": starts + 30_000,
    }
    return pd.DataFrame(columns, index=names)


def _copy_number(generator: np.random.Generator, clinical: pd.DataFrame, genes: pd.DataFrame) -> Floats:
    """Log ratios: whole arms and runs of about eight genes are gained or lost."""
    n, positions = len(clinical), np.arange(len(genes))
    arm = positions * 2 // -(-len(genes) // _N_CHROMOSOMES)
    arms = generator.choice([-0.6, 0, 0.5], (n, arm[-1] + 1), p=[0.18, 0.64, 0.18])[:, arm]
    begins = np.maximum.accumulate(np.where(generator.random((n, len(genes))) < 1 / 8, positions, 0), axis=1)
    levels = generator.normal(0, 0.6, begins.shape) * (generator.random(begins.shape) < 0.25)
    return (arms + np.take_along_axis(levels, begins, axis=1)) * _purity(clinical) + generator.normal(
        0, 0.04, arms.shape
    )


def _measure(generator: np.random.Generator, means: Floats) -> Floats:
    return generator.beta(70 * means, 70 * (1 - means))


def _promoters(
    generator: np.random.Generator, own: np.random.Generator, clinical: pd.DataFrame, genes: pd.DataFrame
) -> _Promoters:
    n, n_genes, purity = len(clinical), len(genes), _purity(clinical)
    kind = _choose(generator, _PROMOTERS, n_genes)
    low, middle, high = (generator.uniform(*bounds, n_genes) for bounds in ((0.05, 0.2), (0.45, 0.55), (0.75, 0.9)))
    normal = np.select([kind == "hypo", kind == "dual"], [high, middle], low)
    shift = np.select([kind == "stable", kind == "hypo", kind == "dual"], [0, -0.55, 0.38], 0.55)
    # Each event is about three times as common in one subtype as in the others.
    favoured = clinical["subtype"].to_numpy(dtype=object)[:, None] == _choose(generator, _SUBTYPES, n_genes)
    chance, draw = generator.uniform(0.1, 0.25, n_genes) * np.where(favoured, 3, 1), generator.random((n, n_genes))
    state = (draw < chance) * 1.0 - ((kind == "dual") & (draw > 0.8))
    lead = _measure(generator, normal + state * shift * purity)
    # Some promoters differ between tumour cells and the others in every patient, and so only measure purity.
    follows_purity = (kind == "stable") & (own.random(n_genes) < _FOLLOW_PURITY)
    lead[:, follows_purity] = _measure(own, (normal + 0.75 * purity)[:, follows_purity])

    others = np.repeat(np.arange(n_genes), generator.integers(0, 3, n_genes))
    gene_of = np.r_[np.arange(n_genes), others]
    flanking = _measure(generator, np.tile(generator.uniform(0.05, 0.3, len(others)), (n, 1)))
    starts = genes["start"].to_numpy()[gene_of] - 60 * pd.Series(gene_of).groupby(gene_of).cumcount().to_numpy()
    var = genes.iloc[gene_of].assign(start=starts, end=starts + 1)
    directions = pd.Series(kind).mask(follows_purity, "hyper").replace({"stable": "none", "passenger": "hyper"})
    direction = directions.tolist() + ["none"] * len(others)
    is_shifted = ((state * shift != 0) | follows_purity)[purity[:, 0] > 0]
    is_driver = np.isin(kind, ["hyper", "hypo", "dual"])
    truth = pd.DataFrame(
        {
            "gene": var["gene"].to_numpy(),
            "direction": direction,
            "prevalence": np.pad(is_shifted.mean(axis=0), (0, len(others))),
            "driver": np.pad(is_driver, (0, len(others))),
        }
    )
    return _Promoters(_CpGs(np.hstack([lead, flanking]), var), truth, lead, is_driver, follows_purity)


def _distal_elements(
    generator: np.random.Generator, own: np.random.Generator, clinical: pd.DataFrame, genes: pd.DataFrame
) -> tuple[_CpGs, RegionSets]:
    """Regulatory elements between the genes, of one to three CpGs, and the sets that they make up."""
    n_elements = max(_MIN_ELEMENTS, _ELEMENTS_PER_GENE * len(genes))
    slot, host = np.divmod(np.arange(n_elements), len(genes))
    starts = genes["start"].to_numpy()[host] + 40_000 + slot * (350_000 // (slot[-1] + 1))
    elements = pd.DataFrame({"chromosome": genes["chromosome"].to_numpy()[host], "start": starts, "end": starts + 400})
    planted = generator.choice(n_elements, (len(_PLANTED_SETS), _REGIONS_PER_SET), replace=False)
    unplanted = np.setdiff1d(np.arange(n_elements), planted)
    members = dict(zip(_PLANTED_SETS, planted, strict=True)) | {
        f"background_{i + 1:02d}": generator.choice(unplanted, _REGIONS_PER_SET, replace=False)
        for i in range(_N_BACKGROUND_SETS)
    }

    purity, subtype = _purity(clinical), clinical[["subtype"]].to_numpy(dtype=object)
    drifts = [-1.6 * purity * (subtype == "luminal"), -1.6 * purity * (subtype == "basal")]
    drifts.append(0.03 * (clinical[["age"]].to_numpy() - 61))
    level = logit(generator.beta(2, 1.5, n_elements).clip(0.05, 0.95)) + generator.normal(
        0, 0.3, (len(purity), n_elements)
    )
    overall = generator.normal(0, 0.15, purity.shape) * purity  # each tumour's genome-wide gain or loss
    level += overall
    for rows, drift in zip(planted, drifts, strict=True):
        level[:, rows] += drift * generator.uniform(0.3, 1, len(rows))

    element_of = np.repeat(np.arange(n_elements), generator.integers(1, 4, n_elements))
    offsets = 50 + 100 * pd.Series(element_of).groupby(element_of).cumcount().to_numpy()
    var = elements.iloc[element_of].assign(start=starts[element_of] + offsets, end=starts[element_of] + offsets + 1)
    values = expit(level[:, element_of] + generator.normal(0, 0.2, (len(purity), len(element_of))))
    sets = RegionSets({name: elements.iloc[np.sort(rows)] for name, rows in members.items()}, genome=_GENOME)
    flanks = _flanks(own, elements, overall)
    return _CpGs(np.hstack([values, flanks.beta]), pd.concat([var, flanks.var])), sets


def _flanks(generator: np.random.Generator, elements: pd.DataFrame, overall: Floats) -> _CpGs:
    """Put a lone CpG up to 7 kb from each element: in no set, and quicker to follow the genome-wide change."""
    count = len(elements)
    starts = elements["start"] + 200 + generator.choice([-1, 1], count) * generator.integers(350, 7000, count)
    level = logit(generator.beta(4, 1.5, count).clip(0.05, 0.95)) + 1.5 * overall
    return _CpGs(expit(level + generator.normal(0, 0.36, level.shape)), elements.assign(start=starts, end=starts + 1))


def _outcomes(
    generator: np.random.Generator, clinical: pd.DataFrame, genes: pd.DataFrame, cna: Floats, promoters: _Promoters
) -> tuple[dict[str, AnnData], dict[str, Floats]]:
    """Return the three traits, and for each predictor type its outcomes x genes of true effects."""
    n, n_genes = cna.shape
    reach = np.arange(len(_OUTCOMES))[:, None]
    fading = np.array([[1.0], [0.85], [0.85]])
    effects = {
        "cna": generator.uniform(0.8, 1.6, n_genes) * fading * (reach < generator.choice(4, n_genes, p=_CNA_REACH)),
        "methylation": generator.uniform(-4.5, -3, n_genes) * fading * promoters.is_driver,
    }
    effects["methylation"] *= reach < generator.choice(4, n_genes, p=_DRIVER_REACH)
    background = _purity(clinical) * np.where(promoters.follows_purity, -6, generator.normal(0, 0.7, n_genes))
    background += (clinical[["age"]].to_numpy() - 61) * generator.normal(0, 0.004, n_genes)
    shared = generator.normal(0, 0.25, cna.shape)  # biology common to a gene's traits, whatever its DNA does
    noise = np.exp(generator.normal(np.log(0.55), 0.2, n_genes))
    tumours = np.flatnonzero(clinical["sample_type"] == "tumor")

    assays = {}
    for index, name in enumerate(_OUTCOMES):
        level = cna * effects["cna"][index] + promoters.lead * effects["methylation"][index] + background + shared
        if name == "rna":
            values = level + generator.normal(9, 1.5, n_genes) + noise * generator.normal(size=(n, n_genes))
            assays[name] = _assay(values, clinical.index, genes)
            continue
        rows = generator.permutation(tumours)[: round(len(tumours) * (0.95 if name == "protein" else 0.85))]
        n_features = generator.random(n_genes) < 0.9 if name == "protein" else generator.poisson(2, n_genes)
        gene_of = np.repeat(np.arange(n_genes), n_features)
        values = level[np.ix_(rows, gene_of)] + noise[gene_of] * generator.normal(size=(len(rows), len(gene_of)))
        values -= values.mean(axis=0)
        values[generator.random(values.shape) < generator.beta(1, 20 if name == "protein" else 6, len(gene_of))] = (
            np.nan
        )
        var = genes.iloc[gene_of]
        if name == "phospho":
            residue = 40 * var.groupby("gene").cumcount() + generator.integers(1, 40, len(var))
            var = var.set_axis(pd.Index((var["gene"] + "-S" + residue.astype(str)).to_numpy()))
        assays[name] = _assay(values, clinical.index[rows], var)
    return assays, effects


def _arms(genes: pd.DataFrame) -> pd.DataFrame:
    """Give each chromosome two bands, which meet where `_copy_number` has its arms meet."""
    per_chromosome = -(-len(genes) // _N_CHROMOSOMES)
    middle, end = ((count + 1) * _GENE_SPACING for count in (-(-per_chromosome // 2), per_chromosome))
    rows = [
        (name, *arm, "gneg")
        for name in genes["chromosome"].unique()
        for arm in ((0, middle, "p1"), (middle, end, "q1"))
    ]
    return band_table(pd.DataFrame(rows, columns=[*COORDINATES, "band", "stain"]), _GENOME)


def _roles(effects: dict[str, Floats], genes: pd.DataFrame, promoters: _Promoters) -> pd.DataFrame:
    roles = {
        "methylation cascade": effects["methylation"].all(axis=0),
        "methylation driver": promoters.is_driver,
        "confounded by purity": promoters.follows_purity,
        "methylated but silent": promoters.truth["direction"].to_numpy()[: len(genes)] != "none",
        "copy number alone": effects["cna"].any(axis=0),
    }
    return pd.DataFrame(
        {"gene": genes["gene"].to_numpy(), "role": np.select(list(roles.values()), list(roles), "none").astype(object)}
    )


def _effect_table(effects: dict[str, Floats], genes: pd.DataFrame, cpgs: pd.DataFrame) -> pd.DataFrame:
    features = {"cna": genes.assign(feature=genes["gene"]), "methylation": cpgs}
    parts = [
        features[predictor][["feature", "gene"]].assign(
            predictor=predictor, outcome=outcome, beta=np.pad(beta, (0, len(features[predictor]) - len(beta))) + 0.0
        )
        for predictor, by_outcome in effects.items()
        for outcome, beta in zip(_OUTCOMES, by_outcome, strict=True)
    ]
    return pd.concat(parts, ignore_index=True)
