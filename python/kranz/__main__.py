"""`python -m kranz`."""

import sys

from kranz.cli.main import main

sys.exit(main())
