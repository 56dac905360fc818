"""Run `basketry itemsets`: spark-submit ... jobs/itemsets.py INPUT [OPTIONS]"""

import sys

from basketry.cli.main import main

if __name__ == "__main__":
    main(["itemsets", "--engine", "spark", *sys.argv[1:]])
