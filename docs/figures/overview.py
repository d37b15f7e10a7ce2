"""Draws the README's figure."""

from pathlib import Path

import matplotlib.pyplot as plt

import cisomics as co

mdata, sets = co.datasets.simulate()
co.tl.cocoa(mdata, sets, "subtype")
co.tl.methylmix(mdata, covariates="purity")
co.tl.iprofun(mdata, covariates=["age", "purity"])

figure, axes = plt.subplot_mosaic("AB;CC", figsize=(10.5, 5), height_ratios=(2, 1), layout="constrained")
co.pl.cocoa_ranks(mdata, "subtype=luminal", n_labels=2, ax=axes["A"])
co.pl.methylmix_mixture(mdata, "GENE0021", ax=axes["B"])
co.pl.iprofun_gene(mdata, "GENE0021", predictor="methylation", ax=axes["C"])
titles = ("COCOA: the regions behind a subtype", "MethylMix: who has a gene silenced", "iProFun: how far that carries")
for ax, title in zip(axes.values(), titles, strict=True):
    ax.set_title(title, loc="left", weight="bold")
figure.savefig(Path(__file__).with_suffix(".png"), dpi=100)
