"""Run `basketry recommend`: spark-submit ... jobs/recommend.py INPUT [OPTIONS]"""

import sys

from basketry.cli.main import main

if __name__ == "__main__":
    main(["recommend", "--engine", "spark", *sys.argv[1:]])
