"""Reads the dashboard's pages, and presses its buttons, without a browser."""

import html
import re


def text_of(response):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", response.text)).split())


def do(client, action, **form):
    return client.post(f"do/{action}", data=form).raise_for_status().json()
