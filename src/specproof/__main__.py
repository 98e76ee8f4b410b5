import sys

from specproof.entry import main

sys.exit(main())
