"""Selecting, merging and saving region sets."""

import numpy as np
import pandas as pd
import pytest
from helpers import DATA, points

import cisomics as co


@pytest.fixture
def sets():
    regions = {
        "a/1": points([0, 100, 2**33], width=50),
        "b": points([50, 120], "1", width=10),
        "ü": points([7], "chrX"),
        "empty": points([]),
    }
    metadata = {"antibody": ["EZH2", "ezh2", "CTCF", None], "codes": [1.0, 2.0, 2.0, None], "a/b": [1, "x", None, 2.5]}
    return co.RegionSets(regions, genome="GRCh38", metadata=pd.DataFrame(metadata, list(regions)))


def listed(sets):
    return {name: list(sets.intervals(name).to_table().itertuples(index=False, name=None)) for name in sets}


def test_select(sets):
    assert list(sets.select(["ü", "b"])) == ["ü", "b"]
    assert list(sets.select(antibody="Ezh2")) == list(sets.select(pattern="suz12|EZH")) == ["a/1", "b"]
    assert list(sets.select(antibody=["ezh2", "ctcf"], codes=2)) == ["b", "ü"]
    assert list(sets.select((sets.metadata["n_regions"] > 1)[::-1])) == ["b", "a/1"]
    assert list(sets.select(np.array([False, False, True, False]))) == ["ü"]
    assert (sets.select("b").genome, sets.select("b").metadata["antibody"].tolist()) == ("hg38", ["ezh2"])


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        ("B", {}, "Did you mean 'b'"),
        (None, {"antibdy": "x"}, "Did you mean 'antibody'"),
        (None, {"antibody": "CTCFL"}, "No region set has.*'CTCF'"),
        (None, {"pattern": "nothing"}, "matches 'nothing'"),
        (None, {"pattern": "H3K4(me"}, "not a regular expression"),
        ([True], {}, "each of the 4 sets"),
    ],
)
def test_a_selection_that_cannot_be_met_says_why(sets, names, options, message):
    with pytest.raises((KeyError, ValueError), match=message):
        sets.select(names, **options)


def test_merge_joins_regions_that_overlap_or_touch(sets):
    merged = sets.merge("all")
    assert listed(merged) == {"all": [("chr1", 0, 60), ("chr1", 100, 150), ("chr1", 2**33, 2**33 + 50), ("chrX", 7, 8)]}
    by_code = sets.merge(by="codes")
    assert by_code.metadata["n_sets"].tolist() == [1, 2]
    assert by_code.metadata["antibody"].isna().tolist() == [False, True]
    assert listed(sets.select("empty").merge()) == {"merged": []}
    assert list(sets | merged) == [*sets, "all"]
    with pytest.raises(ValueError, match="Both collections"):
        sets | sets
    with pytest.raises(ValueError, match="hg38 and unknown"):
        sets | co.RegionSets({"c": points([1])})


@pytest.mark.parametrize("seed", range(10))
def test_merged_regions_hold_the_same_bases_and_do_not_touch(seed):
    rng = np.random.default_rng(seed)
    tables = {str(i): points(rng.integers(0, 400, 15), width=rng.integers(1, 20, 15)) for i in range(3)}
    bases = np.zeros(500, int)
    for row in pd.concat(tables.values()).itertuples():
        bases[row.start : row.end] = 1
    edges = np.flatnonzero(np.diff(bases, prepend=0)).reshape(-1, 2)
    assert listed(co.RegionSets(tables).merge())["merged"] == [("chr1", *pair) for pair in edges]


def test_a_saved_database_opens_whole(sets, tmp_path, save):
    sets.save(path := tmp_path / "sets.arrow")
    for back in (co.RegionSets.load(path), co.io.read_region_sets(path), co.io.read_region_sets(path, genome="GRCh38")):
        assert (listed(back), back.genome) == (listed(sets), "hg38")
        pd.testing.assert_series_equal(back.metadata["codes"], sets.metadata["codes"])
        assert back.metadata["a/b"].dropna().tolist() == ["1", "x", "2.5"]
    assert list(co.io.read_region_sets([path, save("chr1\t1\t5\n", "more.bed")], genome="hg38")) == [*sets, "more"]
    with pytest.raises(ValueError, match="builds differ"):
        co.io.read_region_sets(path, genome="hg19")
    co.RegionSets({}).save(path)
    assert (len(co.RegionSets.load(path)), co.RegionSets.load(path).genome) == (0, None)


def test_a_damaged_database_is_refused(sets, tmp_path, save):
    sets.save(path := tmp_path / "sets.arrow")
    path.write_bytes(path.read_bytes()[:-30])
    for bad in (path, save("chr1\t1\t5\n", "peaks.bed")):
        with pytest.raises(ValueError, match="cut off or damaged"):
            co.RegionSets.load(bad)
    with pytest.raises(NotADirectoryError, match="name a file"):
        sets.save(tmp_path)


def test_a_database_of_format_1_opens_whole(sets):
    """The file is frozen: never write it again."""
    back = co.RegionSets.load(DATA / "format1" / "sets.arrow")
    assert (listed(back), back.genome, back.metadata["antibody"].iloc[0]) == (listed(sets), "hg38", "EZH2")
