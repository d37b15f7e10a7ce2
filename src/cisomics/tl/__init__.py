"""Tools: each runs a method and stores its result in the object. Read results with `cisomics.get`."""

from cisomics.tl._cocoa import cocoa
from cisomics.tl._iprofun import iprofun
from cisomics.tl._methylmix import methylmix

__all__ = ["cocoa", "iprofun", "methylmix"]
