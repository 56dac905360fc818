"""Run `basketry rules`: spark-submit ... jobs/rules.py INPUT [OPTIONS]"""

import sys

from basketry.cli.main import main

if __name__ == "__main__":
    main(["rules", "--engine", "spark", *sys.argv[1:]])
