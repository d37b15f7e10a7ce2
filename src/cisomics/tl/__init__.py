"""The three methods, and the embeddings that COCOA explains. Each writes its result into the object."""

from cisomics.tl._cocoa import cocoa
from cisomics.tl._iprofun import iprofun
from cisomics.tl._methylmix import methylmix
from cisomics.tl._mofa import mofa
from cisomics.tl._pca import pca

__all__ = ["cocoa", "iprofun", "methylmix", "mofa", "pca"]
