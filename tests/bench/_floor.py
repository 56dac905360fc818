"""What any pipeline costs by spark-submit: a session, and five Delta commits of one row each into the given folder."""

import sys

from pyspark.sql import SparkSession

if __name__ == "__main__":
    session = SparkSession.builder.getOrCreate()
    for number in range(5):
        row = session.range(1).selectExpr("id", "DATE '2026-01-20' AS run_date")
        writer = row.write.format("delta").mode("overwrite").partitionBy("run_date")
        writer.option("replaceWhere", "run_date = '2026-01-20'").save(f"{sys.argv[1]}/{number}")
    session.stop()
