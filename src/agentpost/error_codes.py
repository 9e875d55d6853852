"""What each error code means, by the class that it is raised with.

docs/reference/errors.md is generated from this table, and a test compares it with the codes that
the source raises. If a code is also raised with another class, its text names that class.
"""

from agentpost import errors

MEANINGS: dict[type[errors.Error], dict[str, str]] = {
    errors.Invalid: {
        "ambiguous_letter": "Several boxes hold a letter of that name.",
        "blank": "A person's message or reply has no text, and nothing else.",
        "cannot_save": (
            "An attachment cannot be saved, for example because a file of that name exists."
        ),
        "damaged_export": "The export has a bad line, or is cut short.",
        "empty_letter": "The letter has no text and no subject.",
        "exists": "An export or a backup would overwrite something else.",
        "file": "The path given for an export cannot be read or written.",
        "invalid": "A value is wrong in a way that has no code of its own.",
        "invalid_alert_address": "The address or program for alerts cannot be used.",
        "invalid_arguments": "An MCP tool was called with the wrong arguments.",
        "invalid_certificate": "The server cannot use the files given for TLS.",
        "invalid_data": "A message's data is not JSON, or is nested too deeply.",
        "invalid_duration": (
            "A duration must be a number of seconds, or text such as `90s`, `15m`, `2h` or `7d`."
        ),
        "invalid_json": "An HTTP request is not a JSON object.",
        "invalid_name": (
            "The name cannot be used for an agent, group, attachment or letter. A name that only "
            "looks like an existing agent's, as with a Cyrillic о, is refused too."
        ),
        "invalid_program": (
            "A worker's script cannot be started, for example because of its `#!` line."
        ),
        "invalid_team_file": "`agentpost.toml` has a mistake. The message names the key.",
        "invalid_text": (
            "A text holds NUL, or is not in an encoding that can be read. Send binary content as "
            "an attachment."
        ),
        "invalid_url": (
            "The address of a post office, or a public URL, is malformed or of the wrong kind."
        ),
        "local_only": "An export that has linked folders cannot be imported over HTTP.",
        "newer_export": "The export comes from a later release.",
        "no_agent": "No agent was named as the caller. Give `--as`, or set `AGENTPOST_AGENT`.",
        "no_command": "`connect` needs the command that starts this agent.",
        "no_sender": (
            "Several boxes lead to a letter's recipient. Set `AGENTPOST_AGENT` to the sender."
        ),
        "not_a_request": (
            "The message expects no answer, so it cannot be deferred or named in `--after`."
        ),
        "not_an_export": "The file to import is not an agentpost export.",
        "response_too_large": (
            "The response would be too large. Ask again with the `limit` in the error's `values`."
        ),
        "too_few_agents": "A mailbox of letters needs two agents or more.",
        "too_large": "A text, a file or a list is over its limit. The message names the limit.",
        "too_slow": "An HTTP request arrived too slowly.",
        "uneditable_settings": (
            "An edit to a host's settings would change something else in them. The hint has the "
            "lines to add yourself."
        ),
        "unknown_field": "An HTTP request has a field that its route does not take.",
        "unknown_format": "The folder to link holds neither letters nor role files.",
        "unknown_rule": "There is no such rule. `agentpost config` lists them.",
        "unknown_status": (
            "A record in a linked role file has a status that does not say whether it has been "
            "read."
        ),
        "unreadable_file": "An attachment, a letter or a file of settings cannot be read.",
        "unreadable_settings": (
            "A host's settings cannot be parsed. Fix the file that the message names."
        ),
        "unsupported": "The host cannot do what an option of `connect` asks for.",
        "wrong_method": "The route does not take this HTTP method.",
    },
    errors.NotFound: {
        "no_post_office": (
            "There is none at this address. Check `AGENTPOST_URL`, or create one with `agentpost "
            "join NAME`."
        ),
        "no_server": (
            "`agentpost dashboard` finds no server of yours for this post office. Start `up` or "
            "`serve`."
        ),
        "no_such_file": "The letter, the box or the folder to link does not exist.",
        "no_team": "`agentpost up` has never run here.",
        "no_team_file": "There is no `agentpost.toml` here.",
        "not_an_approval": "The message is ordinary mail, and not a request for approval.",
        "not_connected": "The agent is not connected to a host on this machine.",
        "not_found": "Something is missing that has no code of its own.",
        "not_installed": "The server was installed without the extra that this route needs.",
        "terminal_closed": "The terminal that had this address has closed.",
        "unknown_agent": (
            "No such agent has joined, or it has left. The hint has the nearest names."
        ),
        "unknown_alert_address": "There is no such address for alerts.",
        "unknown_attachment": "The message has no attachment of this name.",
        "unknown_conversation": "The agent-bridge drop-in has no conversation with this id.",
        "unknown_folder": "The folder given to `connect` does not exist.",
        "unknown_group": "There is no such group.",
        "unknown_link": "The folder is not linked.",
        "unknown_message": "There is no message with this id.",
        "unknown_profile": (
            "The host has no such profile or agent. If the name is not one that the host allows, "
            "the class is `Invalid`."
        ),
        "unknown_program": (
            "A worker's command is not on `PATH`. If a team file names it, the class is `Invalid`."
        ),
        "unknown_route": "The server has no such route.",
        "unknown_token": "There is no such token.",
    },
    errors.Refused: {
        "allow_list_differs": (
            "The export has another allow list than this post office, so importing it would let "
            "its agents write to more recipients. Join them, set one list for all, and import "
            "again."
        ),
        "already_approved": "The tool call has been approved, and that cannot be changed.",
        "already_connected": (
            "This agent is connected to another host or folder. Disconnect it first."
        ),
        "already_refused": "The tool call has been refused, and that cannot be changed.",
        "closed": "The conversation of the agent-bridge drop-in has been closed.",
        "deadlock": "The agents would wait for each other for ever.",
        "forbidden": (
            "The caller may not do this. It needs an operator, the message's sender, or direct "
            "access to the store. A turn that mail has woken has fewer rights than its agent."
        ),
        "foreign_origin": "A web page of another site sent the request.",
        "is_person": (
            "`run` cannot serve a person's name with a program. Use `agentpost alerts add`, or "
            "`join NAME --no-person`."
        ),
        "key_reused": "The key was used before, for a message with other content.",
        "link_altered": "An alert's link is not genuine.",
        "link_deleted": "The message behind an alert's link has been deleted.",
        "link_expired": "An alert's link is too old.",
        "link_forbidden": "An alert's link was for the operator, who is now someone else.",
        "link_used": "What an alert's link was for has already been dealt with.",
        "linked_elsewhere": (
            "The folder is linked to another post office. Unlink it there, or link with "
            "`--take-over`."
        ),
        "max_turns": "A conversation of the agent-bridge drop-in has used all its turns.",
        "name_in_use": (
            "In the default post office, a worker of another project serves this name. Choose "
            "another, or give the project a team file."
        ),
        "needs_confirmation": "A button of the dashboard has only counted what it would change.",
        "no_address": "This terminal or session has no address. The message says why.",
        "no_operator": "A tool call needs approval, but no operator is set who could give it.",
        "not_allowed": "The allow list does not let this sender write to this recipient.",
        "not_an_answer": (
            "`confirm` takes a letter from a linked folder, and a request that its writer had been "
            "given."
        ),
        "not_local": (
            "Linking a folder needs direct access to the store, and does not work through a server."
        ),
        "not_yours": "The message belongs to another agent.",
        "nothing_to_wait_for": "The request has no open subtask, so it cannot be deferred.",
        "open_mail": (
            "The agent cannot leave while it has unfinished mail. Add `--cancel` to withdraw that."
        ),
        "over_quota": "The agent has stored as much through its tokens as its quota allows.",
        "paused": (
            "The agent is paused, or its circuit breaker is open, so it takes no mail. From `ask` "
            "the class is `Unanswered`, and the question stands."
        ),
        "reads_elsewhere": "The agent reads its mail in a linked folder.",
        "refused": "It is forbidden for a reason that has no code of its own.",
        "request_cancelled": (
            "The mail would be sent on behalf of a request that was cancelled or has failed."
        ),
        "seat_taken": (
            "Another agent is connected to this host's profile or folder. If a team file names it, "
            "the class is `Invalid`."
        ),
        "task_ended": "The A2A task has ended, and takes no more messages.",
        "team_file_exists": "`init` does not overwrite an `agentpost.toml`.",
        "team_is_served": "A team's `url` cannot change while `up` is running. Stop it first.",
        "team_not_set_up": (
            "This folder has an `agentpost.toml` that `up` has never accepted. Read it and run "
            "`agentpost up`, or name a post office."
        ),
        "too_many_requests": "The token is over its rate limit. Try again in a second.",
        "unauthorized": "The token is missing, wrong, revoked, or off after a restore.",
        "unknown_host": (
            "The server does not answer to this name. Start it with `--allow-host NAME`."
        ),
        "unread_addition": (
            "The request's sender has added something. The model must read that before it replies."
        ),
        "withdrawn": "The client had already cancelled this HTTP request.",
        "wrong_state": (
            "The message is in the wrong state for this, as when you release one that is not held."
        ),
    },
    errors.StaleClaim: {
        "already_finished": "The message has been answered or finished.",
        "approval_lapsed": (
            "The approval was not answered in time, or its turn has ended. The tool call was "
            "denied."
        ),
        "cancelled": (
            "The message was cancelled. From `ask` the class is `Unanswered`, and from a cancelled "
            "MCP call it is `Refused`."
        ),
        "not_claimed": (
            "The message has not been claimed. From a report of usage, the class is `Refused`."
        ),
        "stale_claim": (
            "The lease ran out and the mail was claimed again, or the claim was given up."
        ),
    },
    errors.Timeout: {
        "timeout": (
            "`ask` stopped waiting. The question, whose `id` is in the error, is still open. Do "
            "not send it again: the answer will come to your inbox."
        ),
    },
    errors.Unanswered: {
        "asked_back": "The recipient has a question in return. The request stays open.",
        "breaker_open": (
            "The recipient's circuit breaker is open. The question is kept for it. If the "
            "agent-bridge drop-in has sent nothing, the class is `Refused`."
        ),
        "dead": "The question has used its attempts. `agentpost retry ID` gives it more.",
        "expired": "The question expired unread. `agentpost retry ID` still delivers it.",
        "held": (
            "A rule, such as the turn limit, has held the question or its reply. See `agentpost "
            "held`."
        ),
        "person_away": "A model has asked a person who is not listening. The question stays open.",
        "unanswered": "The recipient finished the question without an answer.",
        "unconfirmed": "The model did not say whether it was done.",
        "unconfirmed_answer": (
            "A letter from a linked folder may be the answer. To accept it, run `agentpost confirm "
            "LETTER REQUEST`."
        ),
    },
    errors.Unavailable: {
        "alert_failed": "An alert could not be sent.",
        "alerts_unreadable": (
            "agentpost's own record of an address for alerts cannot be read. The hint says what to "
            "remove."
        ),
        "broken_pipe": (
            "The command could not print its result, because the program that read it has gone."
        ),
        "busy": (
            "Another process has held the write lock for 60 s. Look for a large import, or a "
            "suspended process."
        ),
        "cannot_listen": "The server's port or address is taken or not allowed.",
        "damaged_store": "The store is damaged. Restore a backup.",
        "database_error": "PostgreSQL failed in some other way. See its log.",
        "disk_error": "The store's disk cannot be read or written.",
        "disk_full": "The store's disk is full.",
        "export_interrupted": "The connection broke during an export. Export again.",
        "file_busy": "Another program keeps a role file or a status file locked.",
        "file_error": "A letter or a role file cannot be read or written.",
        "host_missing": "The host's program is not on `PATH`.",
        "interrupted": "The connection to PostgreSQL kept breaking. Nothing was changed.",
        "login_failed": "PostgreSQL refuses the user or the password.",
        "missing_extra": "A `postgresql://` URL needs the extra `postgres`.",
        "newer_server": "The server runs a later release. Nothing was sent. Update the client.",
        "newer_store": "A later release has upgraded the store. Install that release.",
        "no_database": "The PostgreSQL database does not exist.",
        "not_a_folder": "The post office's path is a file.",
        "not_a_server": "What answers at this URL is not an agentpost server.",
        "not_registered": "The host did not take the mail tools, so its settings were put back.",
        "older_server": "The server runs an earlier release. Nothing was sent. Update the server.",
        "outcome_unknown": (
            "The connection broke during a commit, which may have taken effect. Look at `agentpost "
            "log`. A send with a key is safe to repeat."
        ),
        "output_failed": "The command could not print its result.",
        "read_only": "You may not write to the store.",
        "replaced_store": (
            "The post office was deleted or replaced while in use. Restart the program."
        ),
        "server_fault": (
            "The server has met a bug. Its log says more. From a request, the class is `Error`."
        ),
        "shared_filesystem": "The folder is on a network file system, where SQLite is not safe.",
        "stopping": "The server is shutting down.",
        "transaction_pooler": (
            "PostgreSQL seems to be behind a pooler that agentpost did not recognise. Connect "
            "directly, or in session mode."
        ),
        "unavailable": "Something cannot be used, for a reason that has no code of its own.",
        "unreachable": "The server or the database does not answer.",
        "unreadable_connection": (
            "agentpost's own record of a connection to a host cannot be read. The hint says what "
            "to remove."
        ),
        "unreadable_team": (
            "agentpost's own record of a team cannot be read. The hint says what to remove."
        ),
        "untrusted_certificate": (
            "The server's certificate is not trusted. For one of your own, set `SSL_CERT_FILE`."
        ),
        "unwritable_settings": "A host's settings cannot be written.",
        "upgrade_failed": "The store could not be upgraded, and is as it was.",
        "wrong_encoding": "The database's encoding is not UTF8.",
    },
    errors.Error: {
        "demo_failed": "The result of `agentpost demo` did not come back.",
        "error": "The error has no code of its own.",
        "host_down": (
            "A host or its model cannot work at present. The mail is kept, and uses no attempt."
        ),
        "session_lost": "A host no longer has the session that was to be resumed.",
        "turn_failed": "A host's turn gave no answer, which costs the mail an attempt.",
        "usage": "The command line is wrong. The exit status is 2.",
    },
}
