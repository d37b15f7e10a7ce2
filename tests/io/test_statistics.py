"""Networks and tables of statistics, as users have them."""

import pytest

import cisomics as co

EDGES = [["AKT1", "MTOR"], ["TP53", "MDM2"], ["BRD4", "MYC"]]


@pytest.mark.parametrize(
    ("name", "header", "row", "score"),
    [
        ("plain.txt", "", "{0}\t{1}", None),
        ("titled.csv", "My network,,\n", "{0},{1},", None),
        ("scored.txt", "", "{0} {1} 0.9", 0.9),
        ("named.csv", "A network\n\nFrom;To;Weight\n", "{0};{1};0.9", 0.9),
        ("other.csv", "x,y,strength\n", "{0},{1},0.9", 0.9),
        ("cytoscape.sif", "", "{0} pp {1}", None),
        (
            "string.tsv",
            "#node1\tnode2\tnode1_string_id\tnode2_string_id\tcoexpression\tcombined_score\n",
            "{0}\t{1}\t9606.ENSP1\t9606.ENSP2\t0.1\t0.9",
            0.9,
        ),
        (
            "biogrid.tab3.txt",
            "#BioGRID Interaction ID\tEntrez Gene Interactor A\tEntrez Gene Interactor B\t"
            "Official Symbol Interactor A\tOfficial Symbol Interactor B\n",
            "7\t207\t2475\t{0}\t{1}",
            None,
        ),
    ],
)
def test_networks(save, name, header, row, score):
    table = co.io.read_network(save(header + "\r\n\r\n".join(row.format(*edge) for edge in EDGES), name))
    assert table[["gene1", "gene2"]].to_numpy().tolist() == EDGES
    assert table.get("score") is None if score is None else (table["score"] == score).all()


def test_a_first_edge_without_a_score_is_no_header(save):
    assert len(co.io.read_network(save("AKT1,MTOR,NA\nTP53,MDM2,0.9\nBRD4,MYC,0.5\n"))) == 3


def test_a_network_of_unclear_columns_is_refused(save):
    with pytest.raises(ValueError, match=r"which of .* are the two genes"):
        co.io.read_network(save("AKT1\tactivates\tMTOR\nTP53\tbinds\tMDM2\n"))


def test_statistics_keep_names_as_text_and_name_a_bad_cell(save):
    text = "Results\n\nGene;Predictor;Trait;Note;Estimate;Std. Error;DF\n"
    text += "007;cna;rna;x;1,5;0,25;60\nMARCH1;cna;rna;;NA;NA;NA\n"
    table = co.io.read_statistics(save(text))
    assert table.iloc[0].tolist() == ["007", "cna", "rna", 1.5, 0.25, 60]
    assert table.iloc[1].isna().sum() == 3
    with pytest.raises(ValueError, match=r"line 4.*high"):
        co.io.read_statistics(save(text.replace("0,25", "high")))
