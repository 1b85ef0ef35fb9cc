"""A Spark session for one command, and Spark's failures as ours."""

import os
import re
import shutil
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any, TypeAlias

from topicstream.errors import InputError, UnavailableError

Session: TypeAlias = Any  # pyspark is an extra, and is imported only once a session is wanted
Frame: TypeAlias = Any

_SETTINGS = {
    "spark.executorEnv.NUMBA_NUM_THREADS": "1",  # Spark runs a task on each core
    "spark.executorEnv.OPENBLAS_NUM_THREADS": "1",
    "spark.sql.execution.arrow.maxBytesPerBatch": "16m",
    "spark.sql.parquet.mergeSchema": "true",  # or a column that the first file lacks would be lost
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",  # the default, INT96, has no time zone
    "spark.sql.legacy.parquet.nanosAsLong": "true",  # or Spark refuses the times that pandas writes
    # Either would drop documents in silence.
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    # The driver gets a bounded sample and one model at a time, and a large model passes the default.
    "spark.driver.maxResultSize": "0",
    "spark.log.level": "ERROR",
}
_CAUSE = re.compile(r"^(?:Caused by: |: )?((?:\w+\.)*\w*(?:Error|Exception): .*)", re.MULTILINE)


@contextmanager
def spark_session(master: str) -> Iterator[Session]:
    """Other settings come from spark-defaults.conf and PYSPARK_SUBMIT_ARGS, as for any PySpark program."""
    if not find_spec("pyspark"):
        raise InputError("--spark needs PySpark. In topicstream's checkout, run: pip install '.[spark]'")
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=f"{home}/bin" if home else None):
        raise InputError("--spark needs Java 17 or later. Install it, and put it on PATH or name it in JAVA_HOME.")
    from pyspark.sql import SparkSession

    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")  # only Arrow is used
    builder = SparkSession.builder.master(master).appName("topicstream").config(map=_SETTINGS)
    if master.startswith("local"):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        builder = builder.config("spark.ui.enabled", "false")
    with failures_explained(f"Spark did not start with --spark {master}"):
        spark = builder.getOrCreate()
    with spark, failures_explained("The Spark job failed"):
        yield spark


@contextmanager
def failures_explained(what: str) -> Iterator[None]:
    """Keeps a failure's summary and its root cause, out of pages of Java's and Python's frames."""
    from py4j.protocol import Py4JError  # type: ignore[import-untyped]
    from pyspark.errors import PySparkException

    try:
        yield
    except (Py4JError, PySparkException) as error:
        text = str(error).strip()
        if missing := re.search(r"No module named '[\w.]+'", text):
            raise UnavailableError(
                f"The executors' Python lacks a package ({missing[0]}). Install topicstream on each executor, "
                "and name that Python in PYSPARK_PYTHON."
            ) from error
        causes = _CAUSE.findall(text) or text.splitlines()[:1]
        told = " ".join(dict.fromkeys(cause[:500] for cause in (causes[0], causes[-1])))
        raise UnavailableError(f"{what}: {told}") from error
