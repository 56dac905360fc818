"""Run the stream of daily counts: spark-submit ... jobs/stream.py INPUT --date-column COLUMN --out TABLE [--once]"""

import sys

from basketry.cli.main import main

if __name__ == "__main__":
    main(["stream", "--engine", "spark", *sys.argv[1:]])
