import shutil

import pytest

from cisomics._cli import main


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        status = main([*line.split(), *map(str, more)])
        printed = capsys.readouterr()
        return status, printed.out + printed.err

    return run


@pytest.fixture
def files(mdata, sets, tmp_path):
    for name, own in mdata.mod.items():
        described = own.var if name == "methylation" else own.var[[]]
        described.join(own.to_df().T).to_csv(tmp_path / f"{name}.tsv", sep="\t")
    mdata.obs.to_csv(tmp_path / "clinical.csv")
    (tmp_path / "sets").mkdir()
    for name, saved_as in (("polycomb_targets", "=polycomb"), ("background_01", "other")):
        sets[name].to_bed(str(tmp_path / f"sets/{saved_as}.bed"))
    shutil.copytree(tmp_path / "sets", tmp_path / "hg19/collection/regions")
    return " ".join(f"--{name} {name}.tsv" for name in mdata.mod) + " --samples clinical.csv"
