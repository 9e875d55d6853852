"""The results that a transaction already has, so that asking again takes no round trip.

A write spoils every result that was read from its table, unless lines in the .sql files say that
the two are about different rows:

    -- rows: deliveries.message = :id, messages old

A query with this line reads only the deliveries of that message, and no message that is added
later. A statement that writes says the same of the rows that it changes.

A result is kept if it was asked for ahead, or if its query has such a line, be it `-- rows: all`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from agentpost.store.interface import Row
from agentpost.store.postgres.dialect import OLD, Statement

Question = tuple[bytes, tuple[object, ...]]
"""A statement's text, and the values of its parameters."""

_MOST = 200_000


class Result:
    """A query's rows. None while it has not been sent."""

    rows: list[Row] | None = None


class Remembered:
    """One transaction's results, each filed under the rows on which it depends."""

    def __init__(self) -> None:
        self.results: dict[Question, Result] = {}
        self._by_table: dict[str, dict[str, dict[object, list[Question]]]] = defaultdict(dict)
        """By table, column and value. With no column, a result depends on the whole table."""

    def add(self, question: Question, query: Statement, parameters: Mapping[str, object]) -> Result:
        """Keep the result that is to come, until a write spoils it."""
        if len(self.results) >= _MOST:  # As in an import, which writes without end.
            self.results.clear()
            self._by_table.clear()
        for table, narrowed in query.tables.items():
            column, name = next(iter(narrowed.items()), ("", ""))
            by_value = self._by_table[table].setdefault(column, {})
            by_value.setdefault(parameters.get(name), []).append(question)
        result = self.results[question] = Result()
        return result

    def spoil(self, write: Statement, parameters: Mapping[str, object]) -> None:
        """Drop the results that this statement may change."""
        narrowed = write.tables[write.target]
        for column, by_value in self._by_table[write.target].items():
            if column == OLD and write.only_adds:
                continue
            for value in [parameters[narrowed[column]]] if column in narrowed else list(by_value):
                for question in by_value.pop(value, ()):
                    self.results.pop(question, None)
