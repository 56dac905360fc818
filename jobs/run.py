"""Run a pipeline file: spark-submit ... jobs/run.py CONF.toml [--date YYYY-MM-DD]"""

import sys

from basketry.cli.main import main

if __name__ == "__main__":
    main(["run", "--engine", "spark", *sys.argv[1:]])
