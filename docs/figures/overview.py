"""Draws the README's figure."""

from pathlib import Path

import matplotlib.pyplot as plt

import cisomics as co

mdata, sets = co.datasets.simulate()
co.tl.cocoa(mdata, sets, "subtype")
co.tl.methylmix(mdata, covariates="purity")
co.tl.iprofun(mdata, covariates=["age", "purity"])

figure = plt.figure(figsize=(10.5, 5), layout="constrained")
top, bottom = figure.subfigures(2, height_ratios=(5, 3), hspace=0.06)
axes = dict(zip("ABC", [*top.subplots(1, 2), bottom.subplots()], strict=True))
co.pl.cocoa_ranks(mdata, "subtype=luminal", n_labels=2, ax=axes["A"])
co.pl.methylmix_mixture(mdata, "GENE0021", ax=axes["B"])
co.pl.iprofun_gene(mdata, "GENE0021", predictor="methylation", n_features=1, ax=axes["C"])
titles = ("COCOA: the regions behind a subtype", "MethylMix: who has a gene silenced", "iProFun: how far that carries")
for ax, title in zip(axes.values(), titles, strict=True):
    ax.set_title(title, loc="left", weight="bold")
figure.savefig(Path(__file__).with_suffix(".png"), dpi=100)
