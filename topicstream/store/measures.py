"""Running sums for /metrics. They are kept in Redis, so that any API process reports on all the consumers."""

from collections import defaultdict

import pyarrow as pa
import pyarrow.compute as pc

from topicstream.store.state import State

COMMIT_BOUNDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 5.0, float("inf"))


def of_commit(seconds: float) -> dict[str, float]:
    return {"commit_seconds": seconds, f"commits:{next(bound for bound in COMMIT_BOUNDS if seconds <= bound)}": 1}


def of_rows(rows: pa.Table) -> dict[str, float]:
    misfits = rows["misfit"].filter(pc.is_finite(rows["misfit"]))
    sums = {name: pc.sum(rows[name], min_count=0).as_py() for name in ("content_words", "known_words")}
    return sums | {"misfit": pc.sum(misfits, min_count=0).as_py(), "misfits": len(misfits)}


def read_measures(state: State) -> dict[str, float]:
    return defaultdict(float, {name: float(value) for name, value in state.fields("measures").items()})
