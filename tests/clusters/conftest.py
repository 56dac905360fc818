"""Tests on real cluster software, all on loopback. `make test-clusters` runs them, two files at a time."""

import os

os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
