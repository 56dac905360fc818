"""Run `basketry pairs`: spark-submit ... jobs/pairs.py INPUT [OPTIONS]"""

import sys

from basketry.cli.main import main

if __name__ == "__main__":
    main(["pairs", "--engine", "spark", *sys.argv[1:]])
