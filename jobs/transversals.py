"""Run `basketry transversals`: spark-submit ... jobs/transversals.py INPUT [OPTIONS]"""

import sys

from basketry.cli.main import main

if __name__ == "__main__":
    main(["transversals", "--engine", "spark", *sys.argv[1:]])
