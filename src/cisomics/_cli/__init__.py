"""The `cisomics` command. It uses only the public interface, and loads that only once the arguments are parsed."""

from cisomics._cli.main import main

__all__ = ["main"]
