"""`python -m puregam`."""

import sys

from puregam.cli import main

sys.exit(main())
