"""`python -m tlaconform`."""

import sys

from tlaconform.cli import main

if __name__ == "__main__":
    sys.exit(main())
