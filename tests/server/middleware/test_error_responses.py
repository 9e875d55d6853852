"""A fault of the server's own."""


def test_a_fault_is_logged_and_the_client_told_no_more_than_that(api, monkeypatch, caplog):
    from agentpost.office.mail import claims

    bob = api.agent("bob")
    monkeypatch.setattr(claims, "reader", lambda tx: 1 / 0)
    assert bob("receive", 500)["code"] == "server_fault"
    assert "ZeroDivisionError" in caplog.text and bob.token not in caplog.text
