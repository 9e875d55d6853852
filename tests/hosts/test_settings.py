"""Edits to settings files keep what the user wrote, and can be repeated and undone."""

import stat
import tomllib

import pytest
import yaml

from agentpost.errors import Invalid
from agentpost.hosts import settings
from agentpost.hosts.host import mcp_server
from agentpost.hosts.settings import Edit

USERS = {
    "json": '{\n  "模型": "大",\n  "hooks": {\n    "Stop": [\n      "mine"\n    ]\n  }\n}\n',
    "toml": '# 我的\n"模型" = "大"  # why\n\n[hooks]\nStop = ["mine"]\n',
    "yaml": "# 我的\n模型: '大'  # why\nhooks:\n  Stop:\n    - mine\n",
}


def edits(file, format):
    return [
        Edit(str(file), format, "tools", {"command": "a b", "args": ["é"]}, ("servers", "post")),
        Edit(str(file), format, "hook", "ours", ("hooks", "Stop"), append=True),
        Edit(str(file), format, "hook", {"hooks": [{"a": 1}]}, ("hooks", "Start"), append=True),
    ]


def go(undo, do):
    changes, record = settings.plan(undo, do)
    settings.commit(changes)
    return record


@pytest.mark.parametrize("format", USERS)
def test_edits_can_be_repeated_and_undone_to_the_byte(tmp_path, format):
    file = tmp_path / "settings"
    file.write_text(USERS[format])
    record = go([], edits(file, format))
    found = settings.read(file, format)
    assert found["servers"]["post"]["args"] == ["é"]
    assert found["hooks"]["Stop"] == ["mine", "ours"]
    assert file.read_text().count("#") == USERS[format].count("#")
    assert settings.plan(record, edits(file, format)) == ([], record)
    go(record, [])
    assert file.read_text() == USERS[format]


@pytest.mark.parametrize("existed", [True, False])
@pytest.mark.parametrize("format", USERS)
def test_edits_that_two_have_shared_are_undone_to_the_byte(tmp_path, format, existed):
    file = tmp_path / "settings"
    if existed:
        file.write_text(USERS[format])
    record = []
    for sharers in (1, 2, 1, 0):
        record = go(record, edits(file, format) * sharers)
    assert (file.read_text() if file.exists() else None) == (USERS[format] if existed else None)


@pytest.mark.parametrize("text", ["no", "Yes", "on", "null", "007", "1_000", "1:30", "2026-12-25"])
def test_text_stays_text_for_a_host_that_reads_the_older_yaml(tmp_path, text):
    file = tmp_path / "settings"
    file.write_text("colour: no\n")
    go([], [Edit(str(file), "yaml", "tools", {"args": ["--as", text]}, ("post",))])
    assert yaml.safe_load(file.read_text()) == {"colour": False, "post": {"args": ["--as", text]}}


@pytest.mark.parametrize("format", [*USERS, "json5"])
def test_a_file_that_was_made_for_us_goes_with_us(tmp_path, format):
    file = tmp_path / "new/settings"
    go(go([], edits(file, format)), [])
    assert not file.parent.exists()


@pytest.mark.parametrize("format", USERS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_read_like_any_other(tmp_path, format, encoding):
    file = tmp_path / "settings"
    file.write_bytes(saved := USERS[format].replace("\n", "\r\n").encode(encoding))
    record = go([], edits(file, format))
    assert settings.read(file, format)["模型"] == "大"
    assert "\n" not in file.read_bytes().decode(encoding).replace("\r\n", "")
    go(record, [])
    assert file.read_bytes() == saved


@pytest.mark.parametrize(
    ("format", "content"),
    [
        ("json", b'{"a": 1,}'),
        ("json", b"[]"),
        ("json", b'{"servers": 3}'),
        ("json", b'{"hooks": {"Stop": "x"}}'),
        ("json5", b"{a: "),
        ("toml", b"a = 1\na = 2"),
        ("toml", "构建失败了，请看日志".encode()[:-1]),
        ("yaml", b"a: [1\nb: 2"),
        ("yaml", b"servers: [1]"),
    ],
)
def test_one_unusable_file_stops_every_change(tmp_path, format, content):
    broken = tmp_path / "broken"
    broken.write_bytes(content)
    with pytest.raises(Invalid, match=str(broken)) as error:
        go([], edits(tmp_path / "sound", "json") + edits(broken, format))
    assert error.value.code == "unreadable_settings"
    assert broken.read_bytes() == content
    assert list(tmp_path.iterdir()) == [broken]


def test_json5_keeps_its_comments_and_needs_no_backup(tmp_path):
    file = tmp_path / "openclaw.json"
    file.write_text("// first\n{\n\ta: 1, // why\n}")
    record = go([], [Edit(str(file), "json5", "tools", {"b": 2}, ("post",))])
    assert file.read_text() == '// first\n{\n\ta: 1, // why\n\t"post": {\n\t\t"b": 2\n\t},\n}'
    file.write_text("// second\n" + file.read_text())
    go(record, [])
    assert [path.read_text() for path in tmp_path.iterdir()] == [
        "// second\n// first\n{\n\ta: 1, // why\n}"
    ]


def test_a_dotted_key_does_not_make_us_swallow_the_settings_below_it(tmp_path):
    file = tmp_path / "config.toml"
    file.write_text('servers.docs.command = "x"\nhooks.Stop = ["mine"]\nmodel = "small"\n')
    go([], edits(file, "toml"))
    found = tomllib.loads(file.read_text())
    assert (found["model"], list(found["servers"])) == ("small", ["docs", "post"])
    assert found["hooks"] == {"Stop": ["mine", "ours"], "Start": [{"hooks": [{"a": 1}]}]}


@pytest.mark.parametrize(
    "text",
    [
        "servers: &shared\n  docs: {command: x}\nothers: *shared\n",
        "base: &base\n  servers: {docs: 1}\n<<: *base\n",
        "prompt: |\n  no line end",
    ],
)
def test_what_cannot_be_edited_safely_is_left_to_the_user_with_the_lines_to_add(tmp_path, text):
    file = tmp_path / "config.yaml"
    file.write_text(text)
    server = {"command": "post", "env": {"AGENTPOST_TOKEN": "ap_secret"}}
    with pytest.raises(Invalid) as error:
        go([], [Edit(str(file), "yaml", "tools", server, ("servers", "post"))])
    assert (error.value.code, file.read_text()) == ("uneditable_settings", text)
    assert 'servers:\n  post:\n    command: "post"\n' in error.value.hint
    assert "ap_secret" not in str(error.value)


def test_lines_that_the_user_has_added_by_hand_are_accepted_and_left(tmp_path):
    file = tmp_path / "config.yaml"
    file.write_text("servers: &shared\n  post: {command: x}\nothers: *shared\n")
    ours = [Edit(str(file), "yaml", "tools", {"command": "x"}, ("servers", "post"))]
    changes, record = settings.plan([], ours)
    assert changes == settings.plan(record, [])[0] == []


def test_a_yaml_file_of_comments_alone_keeps_them(tmp_path):
    file = tmp_path / "config.yaml"
    file.write_text("# model: later")
    go([], edits(file, "yaml"))
    assert file.read_text().startswith("# model: later\nservers:")


def test_undoing_gives_back_the_users_value_but_respects_a_later_one(tmp_path):
    file = tmp_path / "config.yaml"
    file.write_text("wait: 2\npatience: 2\nallow: [post]\n")
    ours = [Edit(str(file), "yaml", "wait", 30, (key,)) for key in ("wait", "patience")]
    record = go([], [*ours, Edit(str(file), "yaml", "leave", "post", ("allow",), append=True)])
    file.write_text(file.read_text().replace("patience: 30", "patience: 99"))
    go(record, [])
    assert file.read_text() == "wait: 2\npatience: 99\nallow: [post]\n"


def test_a_linked_file_stays_linked_and_keeps_its_mode(tmp_path):
    real, link = tmp_path / "dotfiles.toml", tmp_path / "config.toml"
    real.write_text(USERS["toml"])
    real.chmod(0o640)
    link.symlink_to(real)
    go([], edits(link, "toml"))
    assert link.is_symlink()
    assert "servers" in real.read_text()
    assert stat.S_IMODE(real.stat().st_mode) == 0o640


@pytest.mark.parametrize("format", USERS)
@pytest.mark.parametrize(
    ("url", "token"), [("https://post.example", "ap_1"), ("postgresql://me:secret@db/post", "")]
)
def test_a_file_that_gets_a_token_or_password_is_made_private(tmp_path, format, url, token):
    file = tmp_path / "settings"
    file.write_text(USERS[format])
    file.chmod(0o644)
    go([], [Edit(str(file), format, "tools", mcp_server(url, "bob", token), ("post",))])
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_a_skill_that_the_user_has_changed_is_kept_as_a_backup(tmp_path):
    file = tmp_path / "SKILL.md"
    record = go([], [Edit(str(file), "text", "the skill", "ours")])
    file.write_text("ours, improved")
    go(record, [])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["ours, improved"]


def test_a_hook_that_the_user_has_added_behind_ours_is_no_reason_to_change_the_file(tmp_path):
    file = tmp_path / "settings.json"
    record = go([], edits(file, "json"))
    go([], [Edit(str(file), "json", "hook", "theirs", ("hooks", "Stop"), append=True)])
    assert settings.plan(record, edits(file, "json"))[0] == []
