"""Run `basketry top`: spark-submit ... jobs/top.py INPUT [OPTIONS]"""

import sys

from basketry.cli.main import main

if __name__ == "__main__":
    main(["top", "--engine", "spark", *sys.argv[1:]])
