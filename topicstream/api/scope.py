"""The query parameters that choose documents by time and source."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Literal, Self

from pydantic import Field

from topicstream.api import shapes
from topicstream.api.context import Context
from topicstream.errors import InputError
from topicstream.intervals import Interval
from topicstream.readers.times import parse_time
from topicstream.store.trends import Scope


class Period(shapes.Request):
    since: str | None = Field(None, alias="from", description="From this time, or the bucket that holds it.")
    to: str | None = Field(None, description="Before this time, or the buckets that start before it.")
    source: str | None = None

    def scope(self, context: Context) -> Scope:
        return Scope(
            interval=Interval.parse(context.stream.bucket_name),
            since=parse_moment("from", self.since),
            until=parse_moment("to", self.to),
            source=self.source,
        )


class Counted(Period):
    interval: str | None = Field(None, description="Such as 1h, 1d, 1w, 1mo or 1y. The stream's bucket by default.")
    spam: Literal["include", "exclude"] = "include"
    weigh: Literal["documents", "words"] = Field("documents", description="By words, a long book counts for more.")

    def scope(self, context: Context) -> Scope:
        scope = super().scope(context)
        interval = Interval.parse(self.interval) if self.interval else scope.interval
        if not interval.is_made_of(scope.interval):
            bucket = context.stream.bucket_name
            raise InputError(f"This stream counts by {bucket}, so the interval must be a whole number of those.")
        return replace(
            scope,
            interval=interval,
            spam_topics=context.stream.spam.topics(context.current_model().model) if self.spam == "exclude" else (),
            amount="count" if self.weigh == "documents" else "words",
        )

    def until_now(self) -> Self:
        """Without `to`, a few documents that are dated in the future would bend a line."""
        return self.model_copy(update={"to": self.to or datetime.now(UTC).isoformat()})


def parse_moment(name: str, value: str | None) -> datetime | None:
    try:
        return parse_time(value) if value else None
    except InputError as error:
        raise InputError(f"`{name}` {error}") from None
