"""On PostgreSQL, every result that a transaction remembers is checked against the server's."""

import pytest


@pytest.fixture(autouse=True)
def checked_memory(store_kind, monkeypatch):
    if store_kind != "postgres":
        return
    from agentpost.store.postgres import dialect, session

    rows = session.Session.rows

    def checked(it, query, parameters):
        question = session._question(dialect.statement(query), parameters)
        is_known = question in it._remembered.results and not it._rehearsals
        found = rows(it, query, parameters)
        if is_known:
            it._unsent.append((session.call(query, parameters), fresh := session.Result()))
            it._send()
            assert found == fresh.rows, f"{query} was remembered wrongly"
        return found

    monkeypatch.setattr(session.Session, "rows", checked)
