"""`fit` and `tag` on a Spark cluster. docs/spark.md describes the jobs."""
