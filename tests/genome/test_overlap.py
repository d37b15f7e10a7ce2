import numpy as np
import pandas as pd
import pytest
from helpers import DATASETS, needs_real_data, points
from numpy.testing import assert_allclose

import cisomics as co
from cisomics._genome import Intervals
from cisomics._genome.overlap import LocusIndex
from cisomics.datasets._download import read_r_file


def index_of(table):
    return LocusIndex(Intervals.from_table(table, source="loci"), np.arange(len(table)))


@pytest.mark.parametrize("seed", range(8))
def test_overlaps_are_those_of_brute_force(seed):
    rng = np.random.default_rng(seed)
    offset = 2**33 * (seed % 2)
    loci = points(
        offset + rng.integers(0, 400, 80), rng.choice(["chr1", "chr2", "chrM"], 80), rng.integers(1, 2 + 30 * seed, 80)
    )
    regions = points(offset + rng.integers(0, 900, 90), rng.choice(["1", "2", "MT", "X"], 90), rng.integers(0, 60, 90))
    found = index_of(loci).overlap(Intervals.from_table(regions, source="regions"))

    same = regions[["chromosome"]].to_numpy() == loci["chromosome"].str[3:].replace("M", "MT").to_numpy()
    common = np.minimum.outer(regions["end"].to_numpy(), loci["end"].to_numpy())
    common = (common - np.maximum.outer(regions["start"].to_numpy(), loci["start"].to_numpy())).clip(0) * same
    covered = common.any(axis=1)
    shares = np.zeros((covered.sum(), len(loci)))
    shares[np.repeat(np.arange(covered.sum()), np.diff(found.offsets)), found.loci] = found.shares
    assert_allclose(shares, common[covered] / (regions["end"] - regions["start"]).to_numpy()[covered, None])


def test_region_sets_take_and_give_pyranges():
    table = pd.DataFrame({"CHROM": ["chr2", "chr1"], "Start": [5, 1], "end": [9, 3], "Strand": ["+", "-"]})
    sets = co.RegionSets({"a": table}, genome="GRCh37.p13")
    assert type(sets["a"]).__name__ == "PyRanges"
    again = co.RegionSets({"b": sets["a"]}).intervals("b")
    chromosomes = np.array(again.chromosomes)[again.codes]
    assert sorted(zip(chromosomes, again.starts, again.ends, strict=True)) == [("chr1", 1, 3), ("chr2", 5, 9)]
    assert (sets.genome, sets.metadata.loc["a", "n_regions"], "a" in sets, sets.get("b")) == ("hg19", 2, True, None)


@pytest.mark.parametrize(
    "table", [points([5], width=-2), points([-1]), points([np.nan]), points([1.5]), points([1], None)]
)
def test_invalid_regions_are_refused(table):
    with pytest.raises(ValueError, match="Region set 'bad'"):
        co.RegionSets({"bad": table})


@needs_real_data
@pytest.mark.filterwarnings("ignore:::rdata")
def test_encode_sets_cover_the_published_number_of_array_probes():
    probes = read_r_file(DATASETS / "annotation/hm450_hg19/Locations.rda")["Locations"].listData
    index = index_of(points(np.asarray(probes["pos"]) - 1, np.asarray(probes["chr"])))
    sets = co.io.read_region_sets(DATASETS / "encode_tf_hg19")
    assert (len(sets), sets.metadata["n_regions"].sum()) == (91, 1_163_746)
    for name, expected in {"ATF3.GM12878": 1371, "E2F1.MCF-7": 25953}.items():
        assert len(index.overlap(sets.intervals(name)).offsets) - 1 == expected
