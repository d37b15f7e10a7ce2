"""`python -m cisomics` is the `cisomics` command."""

import sys

from cisomics._cli import main

if __name__ == "__main__":
    sys.exit(main())
