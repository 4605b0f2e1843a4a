"""`python -m tlaconform`."""

import os
import sys

if __name__ == "__main__":
    # Python has put the working directory first, where a `queue.py` would hide its own.
    if not sys.flags.safe_path and sys.path[0] == os.getcwd():
        del sys.path[0]

    from tlaconform.cli import main

    sys.exit(main())
