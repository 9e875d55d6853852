--
-- PostgreSQL database dump
--

\restrict fDS8mENQpgxQ4jJbAnUAfDcwgxRxszsq1LscDw4cabUphRyMLYIqQf6Su7FTSbD

-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: agentpost; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA agentpost;


--
-- Name: search_hits(text[], bigint, bigint); Type: FUNCTION; Schema: agentpost; Owner: -
--

CREATE FUNCTION agentpost.search_hits(wanted text[], above bigint, below bigint) RETURNS SETOF bigint
    LANGUAGE sql STABLE
    SET enable_bitmapscan TO 'on'
    AS $$
    SELECT message FROM (
        SELECT message FROM agentpost.search_index WHERE terms @> wanted OFFSET 0
    ) AS hits
    WHERE message > above AND message < below ORDER BY message DESC
$$;


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: a2a_requests; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.a2a_requests (
    message bigint NOT NULL,
    task bigint NOT NULL,
    client text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    context text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: agents; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.agents (
    folded text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    about text NOT NULL COLLATE pg_catalog."C",
    joined_at bigint NOT NULL,
    seen_at bigint,
    unread bigint NOT NULL,
    ready bigint NOT NULL,
    in_progress bigint NOT NULL,
    handling bigint,
    failing text NOT NULL COLLATE pg_catalog."C",
    paused_until bigint,
    muted_at bigint,
    folder text COLLATE pg_catalog."C",
    down_since bigint,
    down_reason text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    left_at bigint
);


--
-- Name: attachments; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.attachments (
    message bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    content bytea NOT NULL
);


--
-- Name: awaited; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.awaited (
    request bigint NOT NULL,
    recipient text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    parent bigint NOT NULL,
    ending bigint
);


--
-- Name: chains; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.chains (
    id bigint NOT NULL,
    messages bigint NOT NULL,
    echoes bigint NOT NULL,
    base_depth bigint NOT NULL,
    renewed bigint NOT NULL,
    budget bigint,
    revisited text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: conversations; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.conversations (
    id text NOT NULL COLLATE pg_catalog."C",
    source text NOT NULL COLLATE pg_catalog."C",
    target text NOT NULL COLLATE pg_catalog."C",
    max_turns bigint NOT NULL,
    context text NOT NULL COLLATE pg_catalog."C",
    started_at bigint NOT NULL,
    ended_at bigint,
    reason text NOT NULL COLLATE pg_catalog."C",
    thread bigint
);


--
-- Name: deliveries; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.deliveries (
    message bigint NOT NULL,
    agent text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    priority bigint NOT NULL,
    due_at bigint,
    expires_at bigint,
    report_at bigint,
    asker text COLLATE pg_catalog."C",
    half_turn bigint NOT NULL,
    attempts bigint NOT NULL,
    claims bigint NOT NULL,
    token text COLLATE pg_catalog."C",
    lease bigint,
    answer bigint,
    changed_at bigint NOT NULL,
    reason text NOT NULL COLLATE pg_catalog."C",
    not_before bigint,
    serves bigint,
    for_any bigint DEFAULT 0 NOT NULL,
    CONSTRAINT possible_delivery CHECK ((((token IS NULL) OR (claims > 0)) AND ((answer IS NULL) OR (state = 'done'::text)) AND
CASE state
    WHEN 'unread'::text THEN true
    WHEN 'in_progress'::text THEN ((due_at IS NULL) OR (due_at > 0))
    ELSE ((due_at IS NULL) AND (report_at IS NULL) AND ((state = 'done'::text) OR (state = 'held'::text) OR (state = 'dead'::text) OR (state = 'expired'::text) OR (state = 'cancelled'::text)))
END))
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='5000');


--
-- Name: events; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.events (
    id bigint NOT NULL,
    at bigint NOT NULL,
    type text NOT NULL COLLATE pg_catalog."C",
    agent text COLLATE pg_catalog."C",
    message bigint,
    detail text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: folder_mail; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.folder_mail (
    link bigint NOT NULL,
    box text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    step text NOT NULL COLLATE pg_catalog."C",
    message bigint NOT NULL,
    sender text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    since bigint NOT NULL,
    ours bigint DEFAULT 0 NOT NULL,
    modified bigint DEFAULT 0 NOT NULL,
    dated bigint DEFAULT 0 NOT NULL,
    topic text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    correction bigint
);


--
-- Name: keepers; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.keepers (
    agent text NOT NULL COLLATE pg_catalog."C",
    message bigint NOT NULL,
    token text NOT NULL COLLATE pg_catalog."C",
    machine text NOT NULL COLLATE pg_catalog."C",
    pid bigint NOT NULL,
    excused bigint NOT NULL
);


--
-- Name: keys; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.keys (
    sender text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    fingerprint text NOT NULL COLLATE pg_catalog."C",
    message bigint NOT NULL,
    thread bigint NOT NULL,
    sent_at bigint NOT NULL
);


--
-- Name: links; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.links (
    id bigint NOT NULL,
    path text NOT NULL COLLATE pg_catalog."C",
    format text NOT NULL COLLATE pg_catalog."C",
    machine text NOT NULL COLLATE pg_catalog."C",
    linked bigint NOT NULL,
    history_until bigint,
    deliver bigint NOT NULL,
    notes text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: listeners; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.listeners (
    agent text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    slots bigint NOT NULL,
    busy bigint NOT NULL,
    question bigint,
    machine text NOT NULL COLLATE pg_catalog."C",
    pid bigint NOT NULL,
    until bigint NOT NULL,
    yields bigint DEFAULT 0 NOT NULL,
    asked_back bigint
);


--
-- Name: members; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.members (
    team text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: messages; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.messages (
    id bigint NOT NULL,
    sender text NOT NULL COLLATE pg_catalog."C",
    recipients text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    purpose text NOT NULL COLLATE pg_catalog."C",
    origin text NOT NULL COLLATE pg_catalog."C",
    priority bigint NOT NULL,
    expects_reply bigint NOT NULL,
    thread bigint NOT NULL,
    reply_to bigint,
    cause bigint,
    chain bigint NOT NULL,
    depth bigint NOT NULL,
    checksum bigint NOT NULL,
    sent_at bigint NOT NULL,
    expires_at bigint,
    deadline bigint,
    subject text NOT NULL COLLATE pg_catalog."C",
    attachments text NOT NULL COLLATE pg_catalog."C",
    data text NOT NULL COLLATE pg_catalog."C",
    body text NOT NULL COLLATE pg_catalog."C",
    parent bigint,
    follows text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    guessed bigint DEFAULT 0 NOT NULL,
    counted bigint DEFAULT 1 NOT NULL
);


--
-- Name: office; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.office (
    format bigint NOT NULL,
    revision bigint NOT NULL,
    clock_offset bigint NOT NULL,
    oldest_format bigint DEFAULT 2 NOT NULL
);


--
-- Name: prerequisites; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.prerequisites (
    message bigint NOT NULL,
    request bigint NOT NULL
);


--
-- Name: quota_use; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.quota_use (
    agent text NOT NULL COLLATE pg_catalog."C",
    day bigint NOT NULL,
    bytes bigint NOT NULL,
    last_at bigint NOT NULL
);


--
-- Name: receipts; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.receipts (
    slot bigint NOT NULL,
    xid bigint NOT NULL,
    signature bigint NOT NULL
)
WITH (fillfactor='80');


--
-- Name: search_index; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.search_index (
    message bigint NOT NULL,
    terms text[] NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: search_progress; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.search_progress (
    indexed bigint NOT NULL
);


--
-- Name: settings; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.settings (
    name text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: threads; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.threads (
    id bigint NOT NULL,
    max_turns bigint,
    closed_at bigint,
    closed_by text COLLATE pg_catalog."C",
    reason text NOT NULL COLLATE pg_catalog."C",
    muted_at bigint
);


--
-- Name: tokens; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.tokens (
    digest text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    agent text COLLATE pg_catalog."C",
    operator bigint NOT NULL,
    note text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    revoked_at bigint
);


--
-- Name: tracked; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.tracked (
    number bigint NOT NULL,
    agent text NOT NULL COLLATE pg_catalog."C",
    run_id text NOT NULL COLLATE pg_catalog."C",
    target text NOT NULL COLLATE pg_catalog."C",
    session_key text NOT NULL COLLATE pg_catalog."C",
    message bigint,
    conversation text COLLATE pg_catalog."C",
    carried bigint NOT NULL,
    sent_at bigint NOT NULL,
    retries bigint NOT NULL,
    body text COLLATE pg_catalog."C",
    status text COLLATE pg_catalog."C",
    delivered_at bigint,
    replied_at bigint,
    reply text COLLATE pg_catalog."C",
    error text COLLATE pg_catalog."C"
);


--
-- Name: usage; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.usage (
    agent text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    at bigint NOT NULL,
    message bigint,
    thread bigint,
    chain bigint,
    request bigint,
    millis bigint,
    tokens bigint,
    usd double precision
);


--
-- Name: usage_totals; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.usage_totals (
    period bigint NOT NULL,
    agent text NOT NULL COLLATE pg_catalog."C",
    turns bigint NOT NULL,
    millis bigint NOT NULL,
    tokens bigint NOT NULL,
    usd double precision NOT NULL,
    with_tokens bigint NOT NULL,
    with_price bigint NOT NULL
);


--
-- Data for Name: a2a_requests; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.a2a_requests (message, task, client, agent, context) FROM stdin;
\.


--
-- Data for Name: agents; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.agents (folded, name, about, joined_at, seen_at, unread, ready, in_progress, handling, failing, paused_until, muted_at, folder, down_since, down_reason, left_at) FROM stdin;
remote	remote		1798521930644	1798521930876	0	0	0	\N		\N	\N	\N	\N		\N
manager	manager		1798521930641	1798521931372	1	1	1	471471733177365163		\N	\N	\N	\N		\N
审查员	审查员	评审	1798521930649	\N	1	1	0	\N		\N	\N	\N	\N		\N
dev	dev		1798521930652	1798521931385	1	1	0	471471733178107669		\N	\N	\N	\N		\N
gone	gone		1798521930647	1798521931175	0	0	0	471471733122060729		\N	\N	\N	\N		1798521931180
qa	qa		1798521930642	\N	1	0	0	\N		\N	\N	\N	\N		\N
coder	coder		1798521930643	1798521931433	0	0	1	471471733193051632		\N	\N	\N	\N		\N
down	down		1798521930648	1798521931200	1	1	0	471471733131246629		\N	\N	\N	1798521931202	no network	\N
carol	carol		1798521930640	\N	4	4	0	\N		\N	\N	\N	\N		\N
alice	alice		1798521930634	1798521931160	10	10	0	\N		\N	\N	\N	\N		\N
bob	bob		1798521930638	1798521931353	3	2	1	471471733169230793		\N	\N	\N	\N		\N
\.


--
-- Data for Name: attachments; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.attachments (message, name, content) FROM stdin;
471471733047610227	报告.bin	\\x000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f202122232425262728292a2b2c2d2e2f303132333435363738393a3b3c3d3e3f404142434445464748494a4b4c4d4e4f505152535455565758595a5b5c5d5e5f606162636465666768696a6b6c6d6e6f707172737475767778797a7b7c7d7e7f808182838485868788898a8b8c8d8e8f909192939495969798999a9b9c9d9e9fa0a1a2a3a4a5a6a7a8a9aaabacadaeafb0b1b2b3b4b5b6b7b8b9babbbcbdbebfc0c1c2c3c4c5c6c7c8c9cacbcccdcecfd0d1d2d3d4d5d6d7d8d9dadbdcdddedfe0e1e2e3e4e5e6e7e8e9eaebecedeeeff0f1f2f3f4f5f6f7f8f9fafbfcfdfeff000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f202122232425262728292a2b2c2d2e2f303132333435363738393a3b3c3d3e3f404142434445464748494a4b4c4d4e4f505152535455565758595a5b5c5d5e5f606162636465666768696a6b6c6d6e6f707172737475767778797a7b7c7d7e7f808182838485868788898a8b8c8d8e8f909192939495969798999a9b9c9d9e9fa0a1a2a3a4a5a6a7a8a9aaabacadaeafb0b1b2b3b4b5b6b7b8b9babbbcbdbebfc0c1c2c3c4c5c6c7c8c9cacbcccdcecfd0d1d2d3d4d5d6d7d8d9dadbdcdddedfe0e1e2e3e4e5e6e7e8e9eaebecedeeeff0f1f2f3f4f5f6f7f8f9fafbfcfdfeff000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f202122232425262728292a2b2c2d2e2f303132333435363738393a3b3c3d3e3f404142434445464748494a4b4c4d4e4f505152535455565758595a5b5c5d5e5f606162636465666768696a6b6c6d6e6f707172737475767778797a7b7c7d7e7f808182838485868788898a8b8c8d8e8f909192939495969798999a9b9c9d9e9fa0a1a2a3a4a5a6a7a8a9aaabacadaeafb0b1b2b3b4b5b6b7b8b9babbbcbdbebfc0c1c2c3c4c5c6c7c8c9cacbcccdcecfd0d1d2d3d4d5d6d7d8d9dadbdcdddedfe0e1e2e3e4e5e6e7e8e9eaebecedeeeff0f1f2f3f4f5f6f7f8f9fafbfcfdfeff000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f202122232425262728292a2b2c2d2e2f303132333435363738393a3b3c3d3e3f404142434445464748494a4b4c4d4e4f505152535455565758595a5b5c5d5e5f606162636465666768696a6b6c6d6e6f707172737475767778797a7b7c7d7e7f808182838485868788898a8b8c8d8e8f909192939495969798999a9b9c9d9e9fa0a1a2a3a4a5a6a7a8a9aaabacadaeafb0b1b2b3b4b5b6b7b8b9babbbcbdbebfc0c1c2c3c4c5c6c7c8c9cacbcccdcecfd0d1d2d3d4d5d6d7d8d9dadbdcdddedfe0e1e2e3e4e5e6e7e8e9eaebecedeeeff0f1f2f3f4f5f6f7f8f9fafbfcfdfeff000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f202122232425262728292a2b2c2d2e2f303132333435363738393a3b3c3d3e3f404142434445464748494a4b4c4d4e4f505152535455565758595a5b5c5d5e5f606162636465666768696a6b6c6d6e6f707172737475767778797a7b7c7d7e7f808182838485868788898a8b8c8d8e8f909192939495969798999a9b9c9d9e9fa0a1a2a3a4a5a6a7a8a9aaabacadaeafb0b1b2b3b4b5b6b7b8b9babbbcbdbebfc0c1c2c3c4c5c6c7c8c9cacbcccdcecfd0d1d2d3d4d5d6d7d8d9dadbdcdddedfe0e1e2e3e4e5e6e7e8e9eaebecedeeeff0f1f2f3f4f5f6f7f8f9fafbfcfdfeff000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f202122232425262728292a2b2c2d2e2f303132333435363738393a3b3c3d3e3f404142434445464748494a4b4c4d4e4f505152535455565758595a5b5c5d5e5f606162636465666768696a6b6c6d6e6f707172737475767778797a7b7c7d7e7f808182838485868788898a8b8c8d8e8f909192939495969798999a9b9c9d9e9fa0a1a2a3a4a5a6a7a8a9aaabacadaeafb0b1b2b3b4b5b6b7b8b9babbbcbdbebfc0c1c2c3c4c5c6c7c8c9cacbcccdcecfd0d1d2d3d4d5d6d7d8d9dadbdcdddedfe0e1e2e3e4e5e6e7e8e9eaebecedeeeff0f1f2f3f4f5f6f7f8f9fafbfcfdfeff000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f202122232425262728292a2b2c2d2e2f303132333435363738393a3b3c3d3e3f404142434445464748494a4b4c4d4e4f505152535455565758595a5b5c5d5e5f606162636465666768696a6b6c6d6e6f707172737475767778797a7b7c7d7e7f808182838485868788898a8b8c8d8e8f909192939495969798999a9b9c9d9e9fa0a1a2a3a4a5a6a7a8a9aaabacadaeafb0b1b2b3b4b5b6b7b8b9babbbcbdbebfc0c1c2c3c4c5c6c7c8c9cacbcccdcecfd0d1d2d3d4d5d6d7d8d9dadbdcdddedfe0e1e2e3e4e5e6e7e8e9eaebecedeeeff0f1f2f3f4f5f6f7f8f9fafbfcfdfeff000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f202122232425262728292a2b2c2d2e2f303132333435363738393a3b3c3d3e3f404142434445464748494a4b4c4d4e4f505152535455565758595a5b5c5d5e5f606162636465666768696a6b6c6d6e6f707172737475767778797a7b7c7d7e7f808182838485868788898a8b8c8d8e8f909192939495969798999a9b9c9d9e9fa0a1a2a3a4a5a6a7a8a9aaabacadaeafb0b1b2b3b4b5b6b7b8b9babbbcbdbebfc0c1c2c3c4c5c6c7c8c9cacbcccdcecfd0d1d2d3d4d5d6d7d8d9dadbdcdddedfe0e1e2e3e4e5e6e7e8e9eaebecedeeeff0f1f2f3f4f5f6f7f8f9fafbfcfdfeff
\.


--
-- Data for Name: awaited; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.awaited (request, recipient, agent, parent, ending) FROM stdin;
471471733178107669		manager	471471733177365163	471471733184153420
471471733186557771		manager	471471733177365163	\N
471471733188077080	qa	manager	471471733177365163	\N
\.


--
-- Data for Name: chains; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.chains (id, messages, echoes, base_depth, renewed, budget, revisited) FROM stdin;
471471733175499996	1	0	0	0	7	
\.


--
-- Data for Name: conversations; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.conversations (id, source, target, max_turns, context, started_at, ended_at, reason, thread) FROM stdin;
\.


--
-- Data for Name: deliveries; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.deliveries (message, agent, state, priority, due_at, expires_at, report_at, asker, half_turn, attempts, claims, token, lease, answer, changed_at, reason, not_before, serves, for_any) FROM stdin;
471471733047610227	alice	unread	1	0	\N	\N	\N	1	0	0	\N	\N	\N	1798521930876		\N	\N	0
471471733122060729	gone	cancelled	1	\N	\N	\N	alice	1	1	1	ax6mec	3600000	\N	1798521931180	gone has left	\N	\N	0
471471733127258492	alice	unread	1	0	\N	\N	\N	1	0	0	\N	\N	\N	1798521931180		\N	\N	0
471471733131246629	down	unread	1	0	\N	\N	\N	1	0	1	\N	3600000	\N	1798521931202	no network	\N	\N	0
471471733135438235	bob	done	1	\N	\N	\N	\N	1	1	1	xgces2	3600000	\N	1798521931214		\N	\N	0
471471733137753648	alice	unread	1	0	\N	\N	\N	2	0	0	\N	\N	\N	1798521931220		\N	\N	0
471471733136730027	bob	done	1	\N	\N	\N	alice	1	1	1	ge3yem	3600000	471471733137753648	1798521931220		\N	\N	0
471471733142749525	alice	unread	1	0	\N	\N	\N	2	0	0	\N	\N	\N	1798521931239		\N	\N	0
471471733141709877	bob	done	1	\N	\N	\N	alice	1	1	1	bqe6yw	3600000	471471733142749525	1798521931239	no source	\N	\N	0
471471733146429075	bob	done	1	\N	\N	\N	alice	1	1	1	u79djq	3600000	\N	1798521931256		\N	\N	0
471471733147236633	alice	unread	1	0	\N	\N	\N	1	0	0	\N	\N	\N	1798521931256		\N	\N	0
471471733151661644	alice	unread	1	0	\N	\N	\N	2	0	0	\N	\N	\N	1798521931273		\N	\N	0
471471733147731018	bob	done	1	\N	\N	\N	alice	1	1	1	iuzk38	3600000	471471733151661644	1798521931273		\N	\N	0
471471733175792784	bob	unread	1	0	\N	\N	\N	1	0	0	\N	\N	\N	1798521931365		\N	\N	0
471471733152419835	bob	dead	1	\N	\N	\N	\N	1	2	2	\N	900000	\N	1798521931285	choked again	\N	\N	0
471471733154801592	alice	unread	1	0	\N	\N	\N	1	0	0	\N	\N	\N	1798521931285		\N	\N	0
471471733154801593	carol	unread	1	0	\N	\N	\N	1	0	0	\N	\N	\N	1798521931285		\N	\N	0
471471733155577171	bob	cancelled	1	\N	\N	\N	\N	1	0	0	\N	\N	\N	1798521931289		\N	\N	0
471471733159020032	bob	expired	1	\N	1798521931302	\N	\N	1	0	0	\N	\N	\N	1798521931314		\N	\N	0
471471733162385383	alice	unread	1	0	\N	\N	\N	1	0	0	\N	\N	\N	1798521931314		\N	\N	0
471471733162385384	carol	unread	1	0	\N	\N	\N	1	0	0	\N	\N	\N	1798521931314		\N	\N	0
471471733167633287	alice	unread	1	0	\N	\N	\N	2	0	0	\N	\N	\N	1798521931334		\N	\N	0
471471733163460504	bob	done	1	\N	\N	\N	alice	1	1	1	fz93g8	3600000	471471733167633287	1798521931334		\N	\N	0
471471733168163747	bob	held	1	\N	\N	\N	\N	3	0	0	\N	\N	\N	1798521931336	its thread has used its 1 turns	\N	\N	0
471471733168163749	alice	unread	1	0	\N	\N	\N	1	0	0	\N	\N	\N	1798521931336		\N	\N	0
471471733168163750	carol	unread	1	0	\N	\N	\N	1	0	0	\N	\N	\N	1798521931336		\N	\N	0
471471733173183148	alice	done	1	\N	\N	\N	\N	0	0	0	\N	\N	\N	1798521931355		\N	\N	0
471471733169230793	bob	in_progress	1	1798525531360	\N	1799299531340	alice	1	1	1	atay6t	3600000	\N	1798521931353		\N	\N	0
471471733175016494	bob	unread	1	1798608331362	\N	\N	\N	1	0	0	\N	\N	\N	1798521931362		1798608331362	\N	0
471471733175499996	bob	unread	0	0	\N	\N	\N	1	0	0	\N	\N	\N	1798521931364		\N	\N	0
471471733178107669	审查员	cancelled	1	\N	\N	\N	manager	1	0	0	\N	\N	\N	1798521931385	it went to another recipient	\N	\N	1
471471733178107669	dev	done	1	\N	\N	\N	manager	1	1	1	agrh9k	900000	471471733184153420	1798521931397		\N	\N	1
471471733184153420	manager	unread	1	0	\N	\N	\N	2	0	0	\N	\N	\N	1798521931397		\N	471471733177365163	0
471471733186557771	dev	unread	1	0	\N	\N	manager	1	0	0	\N	\N	\N	1798521931406		\N	\N	1
471471733186557771	审查员	unread	1	0	\N	\N	manager	1	0	0	\N	\N	\N	1798521931406		\N	\N	1
471471733188077080	qa	unread	1	\N	\N	\N	manager	1	0	0	\N	\N	\N	1798521931412		\N	\N	0
471471733191740554	alice	done	1	\N	\N	\N	\N	0	0	0	\N	\N	\N	1798521931426		\N	\N	0
471471733177365163	manager	in_progress	1	\N	\N	\N	alice	1	1	1	vegjna	\N	\N	1798521931372		\N	\N	0
471471733193051632	coder	in_progress	1	1798525531433	\N	\N	alice	1	1	1	r3yu2z	3600000	\N	1798521931433		\N	\N	0
471471733194392250	coder	done	1	\N	\N	\N	\N	0	0	0	\N	\N	\N	1798521931436		\N	\N	0
471471733193888145	carol	done	0	\N	\N	\N	coder	1	0	0	\N	\N	471471733194392250	1798521931436		\N	\N	0
471471733195167935	coder	done	1	\N	\N	\N	\N	0	0	0	\N	\N	\N	1798521931439		\N	\N	0
471471733194623487	carol	done	0	\N	\N	\N	coder	1	0	0	\N	\N	471471733195167935	1798521931439		\N	\N	0
471471733195710497	carol	cancelled	0	\N	\N	\N	coder	1	0	0	\N	\N	\N	1798521931442	the approval has lapsed: its turn has ended	\N	\N	0
471471733196778410	carol	unread	0	0	\N	1798521961445	coder	1	0	0	\N	\N	\N	1798521931445		\N	\N	0
\.


--
-- Data for Name: events; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.events (id, at, type, agent, message, detail) FROM stdin;
471471732984163765	1798521930634	joined	alice	\N	
471471732985208221	1798521930638	joined	bob	\N	
471471732985695875	1798521930640	joined	carol	\N	
471471732985962492	1798521930641	joined	manager	\N	
471471732986243953	1798521930642	joined	qa	\N	
471471732986506520	1798521930643	joined	coder	\N	
471471732986790724	1798521930644	joined	remote	\N	
471471732987578125	1798521930647	joined	gone	\N	
471471732987804511	1798521930648	joined	down	\N	
471471732988078942	1798521930649	joined	审查员	\N	
471471732988885163	1798521930652	joined	dev	\N	
471471732989391448	1798521930654	configured	\N	\N	attempts = 2
471471732989936973	1798521930656	configured	\N	\N	backoff = 0
471471732990205090	1798521930657	configured	\N	\N	operator = carol
471471732990434524	1798521930658	configured	\N	\N	total_quota = 4KiB
471471732990726432	1798521930659	token_created	remote	\N	qu4t4aq9nn5u
471471733037904250	1798521930839	token_created	\N	\N	f4qczfgk23vm
471471733047610227	1798521930876	sent	remote	471471733047610227	
471471733122060729	1798521931160	sent	alice	471471733122060729	
471471733125995193	1798521931175	claimed	gone	471471733122060729	
471471733127258491	1798521931180	cancelled	gone	471471733122060729	gone has left
471471733127258492	1798521931180	sent	postmaster	471471733127258492	
471471733127258493	1798521931180	left	gone	\N	
471471733131246629	1798521931195	sent	alice	471471733131246629	
471471733132556302	1798521931200	claimed	down	471471733131246629	
471471733133051882	1798521931202	outage	down	471471733131246629	no network
471471733135438235	1798521931211	sent	alice	471471733135438235	
471471733135919196	1798521931213	claimed	bob	471471733135438235	
471471733136212731	1798521931214	done	bob	471471733135438235	
471471733136730027	1798521931216	sent	alice	471471733136730027	
471471733137238240	1798521931218	claimed	bob	471471733136730027	
471471733137753648	1798521931220	sent	bob	471471733137753648	
471471733137753649	1798521931220	replied	bob	471471733136730027	
471471733141709877	1798521931235	sent	alice	471471733141709877	
471471733142472669	1798521931238	claimed	bob	471471733141709877	
471471733142749525	1798521931239	sent	bob	471471733142749525	
471471733142749526	1798521931239	replied	bob	471471733141709877	
471471733146429075	1798521931253	sent	alice	471471733146429075	
471471733146957829	1798521931255	claimed	bob	471471733146429075	
471471733147236632	1798521931256	done	bob	471471733146429075	
471471733147236633	1798521931256	sent	postmaster	471471733147236633	
471471733147731018	1798521931258	sent	alice	471471733147731018	
471471733151380888	1798521931272	claimed	bob	471471733147731018	
471471733151661644	1798521931273	sent	bob	471471733151661644	
471471733151661645	1798521931273	replied	bob	471471733147731018	
471471733152419835	1798521931276	sent	alice	471471733152419835	
471471733152957574	1798521931278	claimed	bob	471471733152419835	
471471733153205710	1798521931279	failed	bob	471471733152419835	choked
471471733154514488	1798521931284	claimed	bob	471471733152419835	
471471733154801590	1798521931285	failed	bob	471471733152419835	choked again
471471733154801591	1798521931285	dead	bob	471471733152419835	choked again
471471733154801592	1798521931285	sent	postmaster	471471733154801592	
471471733154801593	1798521931285	sent	postmaster	471471733154801593	
471471733155577171	1798521931288	sent	alice	471471733155577171	
471471733155824375	1798521931289	cancelled	bob	471471733155577171	
471471733159020032	1798521931301	sent	alice	471471733159020032	
471471733162385382	1798521931314	expired	bob	471471733159020032	
471471733162385383	1798521931314	sent	postmaster	471471733162385383	
471471733162385384	1798521931314	sent	postmaster	471471733162385384	
471471733163460504	1798521931318	sent	alice	471471733163460504	
471471733166877245	1798521931331	claimed	bob	471471733163460504	
471471733167633287	1798521931334	sent	bob	471471733167633287	
471471733167633288	1798521931334	replied	bob	471471733163460504	
471471733168163747	1798521931336	sent	alice	471471733168163747	
471471733168163748	1798521931336	held	bob	471471733168163747	its thread has used its 1 turns
471471733168163749	1798521931336	sent	postmaster	471471733168163749	
471471733168163750	1798521931336	sent	postmaster	471471733168163750	
471471733169230793	1798521931340	sent	alice	471471733169230793	
471471733172647754	1798521931353	claimed	bob	471471733169230793	
471471733173183148	1798521931355	sent	bob	471471733173183148	
471471733175016494	1798521931362	sent	alice	471471733175016494	
471471733175499996	1798521931364	sent	alice	471471733175499996	
471471733175792784	1798521931365	sent	alice	471471733175792784	
471471733176559027	1798521931368	configured	\N	\N	daily_usd = 20 for dev
471471733177365163	1798521931371	sent	alice	471471733177365163	
471471733177590986	1798521931372	claimed	manager	471471733177365163	
471471733178107669	1798521931374	sent	manager	471471733178107669	
471471733181048486	1798521931385	claimed	dev	471471733178107669	
471471733184153420	1798521931397	sent	dev	471471733184153420	
471471733184153421	1798521931397	replied	dev	471471733178107669	
471471733186557771	1798521931406	sent	manager	471471733186557771	
471471733188077080	1798521931412	sent	manager	471471733188077080	
471471733191740554	1798521931426	sent	manager	471471733191740554	
471471733191740555	1798521931426	deferred	manager	471471733177365163	
471471733193051632	1798521931431	sent	alice	471471733193051632	
471471733193585541	1798521931433	claimed	coder	471471733193051632	
471471733193888145	1798521931434	sent	coder	471471733193888145	
471471733193888146	1798521931434	asked_approval	coder	471471733193051632	34z8dxw6cv97
471471733194392250	1798521931436	sent	carol	471471733194392250	
471471733194392251	1798521931436	approved	carol	471471733193888145	carol approved it
471471733194623487	1798521931437	sent	coder	471471733194623487	
471471733194623488	1798521931437	asked_approval	coder	471471733193051632	myu25z776phd
471471733195167935	1798521931439	sent	carol	471471733195167935	
471471733195167936	1798521931439	refused	carol	471471733194623487	carol refused it: Use make clean.
471471733195710497	1798521931441	sent	coder	471471733195710497	
471471733195710498	1798521931441	asked_approval	coder	471471733193051632	nj2i22e5q9pp
471471733195986302	1798521931442	cancelled	carol	471471733195710497	the approval has lapsed: its turn has ended
471471733196476636	1798521931444	denied	coder	471471733193051632	Write: notes.txt
471471733196778410	1798521931445	sent	coder	471471733196778410	
471471733196778411	1798521931445	asked_approval	coder	471471733193051632	6fe38z7e5d9k
\.


--
-- Data for Name: folder_mail; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.folder_mail (link, box, name, digest, step, message, sender, agent, since, ours, modified, dated, topic, correction) FROM stdin;
\.


--
-- Data for Name: keepers; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.keepers (agent, message, token, machine, pid, excused) FROM stdin;
bob	471471733169230793	atay6t	elsewhere	4711	0
\.


--
-- Data for Name: keys; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.keys (sender, key, fingerprint, message, thread, sent_at) FROM stdin;
remote	retry:bbca2d36881ce501f44ff351	6c27652086dc79254bc056f08f4569c0	471471733047610227	471471733047610227	1798521930876
postmaster	471471733163460504/1/alice		471471733168163749	471471733168163749	1798521931336
postmaster	471471733163460504/1/carol		471471733168163750	471471733168163750	1798521931336
alice	k-1	ecb7494713cd94f117fa0539de0e3e65	471471733175792784	471471733175792784	1798521931365
\.


--
-- Data for Name: links; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.links (id, path, format, machine, linked, history_until, deliver, notes) FROM stdin;
\.


--
-- Data for Name: listeners; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.listeners (agent, id, slots, busy, question, machine, pid, until, yields, asked_back) FROM stdin;
\.


--
-- Data for Name: members; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.members (team, agent) FROM stdin;
devs	审查员
devs	dev
\.


--
-- Data for Name: messages; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.messages (id, sender, recipients, kind, purpose, origin, priority, expects_reply, thread, reply_to, cause, chain, depth, checksum, sent_at, expires_at, deadline, subject, attachments, data, body, parent, follows, guessed, counted) FROM stdin;
471471733047610227	remote	alice	notify	message	http	1	0	471471733047610227	\N	\N	471471733047610227	1	142508731	1798521930876	\N	\N		[{"name": "报告.bin", "size": 2048, "media_type": "application/octet-stream"}]	{}	附件在此	\N		0	0
471471733122060729	alice	gone	delegate	message	local	1	1	471471733122060729	\N	\N	471471733122060729	1	3370680202	1798521931160	\N	\N		[]	{}	for one who has left	\N		0	0
471471733127258492	postmaster	alice	notify	notice	local	1	0	471471733127258492	\N	471471733122060729	471471733122060729	1	2649574894	1798521931180	\N	\N	Cancelled: message g5hnh2j23n3f from alice to gone	[]	{"rule":"cancelled","message":"g5hnh2j23n3f","thread":"g5hnh2j23n3f","notice":"cancelled","sender":"alice","recipient":"gone"}	Cancelled: message g5hnh2j23n3f from alice to gone. It was cancelled, because gone has left. No result is coming.	\N		0	0
471471733131246629	alice	down	notify	message	local	1	0	471471733131246629	\N	\N	471471733131246629	1	686994724	1798521931195	\N	\N		[]	{}	met an outage	\N		0	0
471471733135438235	alice	bob	notify	message	local	1	0	471471733135438235	\N	\N	471471733135438235	1	3251949323	1798521931211	\N	\N		[]	{}	done	\N		0	0
471471733136730027	alice	bob	query	message	local	1	1	471471733136730027	\N	\N	471471733136730027	1	846526869	1798521931216	\N	\N	构建	[]	{}	绿了吗？	\N		0	0
471471733137753648	bob	alice	notify	answer	local	1	0	471471733136730027	471471733136730027	471471733136730027	471471733136730027	0	2944111614	1798521931220	\N	\N	构建	[]	{}	收到	\N		0	0
471471733141709877	alice	bob	delegate	message	local	1	1	471471733141709877	\N	\N	471471733141709877	1	147492284	1798521931235	\N	\N		[]	{}	failed task	\N		0	0
471471733142749525	bob	alice	notify	failure	local	1	0	471471733141709877	471471733141709877	471471733141709877	471471733141709877	0	4040591164	1798521931239	\N	\N		[]	{}	no source	\N		0	0
471471733146429075	alice	bob	delegate	message	local	1	1	471471733146429075	\N	\N	471471733146429075	1	3157670236	1798521931253	\N	\N		[]	{}	no result	\N		0	0
471471733147236633	postmaster	alice	notify	notice	local	1	0	471471733147236633	\N	471471733146429075	471471733146429075	1	1727431617	1798521931256	\N	\N	No result: message pv7kta6bxrih from alice to bob	[]	{"rule":"no_result","message":"pv7kta6bxrih","thread":"pv7kta6bxrih","notice":"no_result","sender":"alice","recipient":"bob"}	No result: message pv7kta6bxrih from alice to bob. bob ended it without a result, and none is coming.	\N		0	0
471471733147731018	alice	bob	query	message	local	1	1	471471733147731018	\N	\N	471471733147731018	1	3771055022	1798521931258	\N	\N		[]	{}	answered by a guess	\N		0	0
471471733151661644	bob	alice	notify	answer	local	1	0	471471733147731018	471471733147731018	471471733147731018	471471733147731018	0	2871854566	1798521931273	\N	\N		[]	{}	guessed	\N		1	0
471471733152419835	alice	bob	notify	message	local	1	0	471471733152419835	\N	\N	471471733152419835	1	1021077124	1798521931276	\N	\N		[]	{}	dead	\N		0	0
471471733154801592	postmaster	alice	notify	notice	local	1	0	471471733154801592	\N	471471733152419835	471471733152419835	1	2208726298	1798521931285	\N	\N	Dead: message gnvuupmmtswr from alice to bob	[]	{"rule":"dead","message":"gnvuupmmtswr","thread":"gnvuupmmtswr","notice":"dead","sender":"alice","recipient":"bob"}	Dead: message gnvuupmmtswr from alice to bob. bob did not finish it in 2 attempts. It is kept; to try again: agentpost retry gnvuupmmtswr\n\nThe last failure: choked again	\N		0	0
471471733154801593	postmaster	carol	notify	notice	local	1	0	471471733154801593	\N	471471733152419835	471471733152419835	1	2208726298	1798521931285	\N	\N	Dead: message gnvuupmmtswr from alice to bob	[]	{"rule":"dead","message":"gnvuupmmtswr","thread":"gnvuupmmtswr","notice":"dead","sender":"alice","recipient":"bob"}	Dead: message gnvuupmmtswr from alice to bob. bob did not finish it in 2 attempts. It is kept; to try again: agentpost retry gnvuupmmtswr\n\nThe last failure: choked again	\N		0	0
471471733155577171	alice	bob	notify	message	local	1	0	471471733155577171	\N	\N	471471733155577171	1	1404397368	1798521931288	\N	\N		[]	{}	cancelled	\N		0	0
471471733159020032	alice	bob	notify	message	local	1	0	471471733159020032	\N	\N	471471733159020032	1	373998127	1798521931301	1798521931302	\N		[]	{}	expired	\N		0	0
471471733162385383	postmaster	alice	notify	notice	local	1	0	471471733162385383	\N	471471733159020032	471471733159020032	1	1546678805	1798521931314	\N	\N	Expired: message qu5p3ja3shi2 from alice to bob	[]	{"rule":"expired","message":"qu5p3ja3shi2","thread":"qu5p3ja3shi2","notice":"expired","sender":"alice","recipient":"bob"}	Expired: message qu5p3ja3shi2 from alice to bob. bob had not taken it when its time ran out. It is kept; to deliver it all the same: agentpost retry qu5p3ja3shi2	\N		0	0
471471733162385384	postmaster	carol	notify	notice	local	1	0	471471733162385384	\N	471471733159020032	471471733159020032	1	1546678805	1798521931314	\N	\N	Expired: message qu5p3ja3shi2 from alice to bob	[]	{"rule":"expired","message":"qu5p3ja3shi2","thread":"qu5p3ja3shi2","notice":"expired","sender":"alice","recipient":"bob"}	Expired: message qu5p3ja3shi2 from alice to bob. bob had not taken it when its time ran out. It is kept; to deliver it all the same: agentpost retry qu5p3ja3shi2	\N		0	0
471471733163460504	alice	bob	query	message	local	1	1	471471733163460504	\N	\N	471471733163460504	1	1387297575	1798521931318	\N	\N		[]	{}	turn 1	\N		0	0
471471733167633287	bob	alice	notify	answer	local	1	0	471471733163460504	471471733163460504	471471733163460504	471471733163460504	0	2852521429	1798521931334	\N	\N		[]	{}	turn 1, back	\N		0	0
471471733168163747	alice	bob	notify	message	local	1	0	471471733163460504	\N	\N	471471733168163747	1	3282347889	1798521931336	\N	\N		[]	{}	held	\N		0	0
471471733168163749	postmaster	alice	notify	notice	local	1	0	471471733168163749	\N	471471733168163747	471471733168163747	1	570280216	1798521931336	\N	\N	Held: message 7e5krfr8gc4z from alice to bob	[]	{"rule":"max_turns","message":"7e5krfr8gc4z","thread":"pch6nq4q3hvs","notice":"held","sender":"alice","recipient":"bob"}	Held: message 7e5krfr8gc4z from alice to bob. It was not delivered, because its thread has used its 1 turns. Do not send it again: more would be held too, with no further notice. A person can list what is held with `agentpost held`, and let the conversation go on with `agentpost release 7e5krfr8gc4z`. To give it more: agentpost reopen pch6nq4q3hvs --turns N	\N		0	0
471471733168163750	postmaster	carol	notify	notice	local	1	0	471471733168163750	\N	471471733168163747	471471733168163747	1	570280216	1798521931336	\N	\N	Held: message 7e5krfr8gc4z from alice to bob	[]	{"rule":"max_turns","message":"7e5krfr8gc4z","thread":"pch6nq4q3hvs","notice":"held","sender":"alice","recipient":"bob"}	Held: message 7e5krfr8gc4z from alice to bob. It was not delivered, because its thread has used its 1 turns. Do not send it again: more would be held too, with no further notice. A person can list what is held with `agentpost held`, and let the conversation go on with `agentpost release 7e5krfr8gc4z`. To give it more: agentpost reopen pch6nq4q3hvs --turns N	\N		0	0
471471733169230793	alice	bob	delegate	message	local	1	1	471471733169230793	\N	\N	471471733169230793	1	545196611	1798521931340	\N	1799299531340		[]	{}	in progress	\N		0	0
471471733173183148	bob	alice	notify	progress	local	1	0	471471733169230793	471471733169230793	471471733169230793	471471733169230793	1	1257607823	1798521931355	\N	\N		[]	{}	begun	\N		0	0
471471733175016494	alice	bob	notify	message	local	1	0	471471733175016494	\N	\N	471471733175016494	1	1669621075	1798521931362	\N	\N		[]	{}	delayed	\N		0	0
471471733175499996	alice	bob	notify	message	local	0	0	471471733175499996	\N	\N	471471733175499996	1	672328522	1798521931364	\N	\N		[]	{}	urgent	\N		0	0
471471733175792784	alice	bob	notify	message	local	1	0	471471733175792784	\N	\N	471471733175792784	1	1929173472	1798521931365	\N	\N		[]	{"n":[1,"二"]}	keyed	\N		0	0
471471733177365163	alice	manager	delegate	message	local	1	1	471471733177365163	\N	\N	471471733177365163	1	3920906484	1798521931371	\N	\N		[]	{}	deferred	\N		0	0
471471733178107669	manager	dev,审查员	delegate	message	local	1	1	471471733178107669	\N	471471733177365163	471471733177365163	2	2880430291	1798521931374	\N	\N		[]	{}	any, answered	471471733177365163		0	0
471471733184153420	dev	manager	notify	answer	local	1	0	471471733178107669	471471733178107669	471471733178107669	471471733177365163	1	4228807432	1798521931397	\N	\N		[]	{}	first result	\N		0	0
471471733186557771	manager	dev,审查员	delegate	message	local	1	1	471471733186557771	\N	471471733177365163	471471733177365163	2	2801054884	1798521931406	\N	\N		[]	{}	any, unread	471471733177365163		0	0
471471733188077080	manager	qa	delegate	message	local	1	1	471471733188077080	\N	471471733177365163	471471733177365163	2	1935657452	1798521931412	\N	\N		[]	{}	after both	471471733177365163	471471733178107669 471471733186557771	0	0
471471733191740554	manager	alice	notify	progress	local	1	0	471471733177365163	471471733177365163	471471733177365163	471471733177365163	1	1793823874	1798521931426	\N	\N		[]	{}	handed on	\N		0	0
471471733193051632	alice	coder	delegate	message	local	1	1	471471733193051632	\N	\N	471471733193051632	1	537952968	1798521931431	\N	\N		[]	{}	needs approval	\N		0	0
471471733193888145	coder	carol	query	approval	local	0	1	471471733193888145	\N	471471733193051632	471471733193051632	1	3264726514	1798521931434	\N	1798522531434	coder asks to use Bash	[]	{"tool":"Bash","request":"khipadggut7i"}	Reply yes within 10m to let coder do exactly what follows, once. Any other answer, or none, means no.\n\nmake	\N		0	0
471471733194392250	carol	coder	notify	answer	local	1	0	471471733193888145	471471733193888145	471471733193888145	471471733193051632	0	934241293	1798521931436	\N	\N		[]	{}	yes	\N		0	0
471471733194623487	coder	carol	query	approval	local	0	1	471471733194623487	\N	471471733193051632	471471733193051632	1	3628381170	1798521931437	\N	1798522531437	coder asks to use Bash	[]	{"tool":"Bash","request":"khipadggut7i"}	Reply yes within 10m to let coder do exactly what follows, once. Any other answer, or none, means no.\n\nrm -rf build	\N		0	0
471471733195167935	carol	coder	notify	answer	local	1	0	471471733194623487	471471733194623487	471471733194623487	471471733193051632	0	3571821072	1798521931439	\N	\N		[]	{}	Use make clean.	\N		0	0
471471733195710497	coder	carol	query	approval	local	0	1	471471733195710497	\N	471471733193051632	471471733193051632	1	2653938019	1798521931441	\N	1798522531441	coder asks to use Bash	[]	{"tool":"Bash","request":"khipadggut7i"}	Reply yes within 10m to let coder do exactly what follows, once. Any other answer, or none, means no.\n\nmake install	\N		0	0
471471733196778410	coder	carol	query	approval	local	0	1	471471733196778410	\N	471471733193051632	471471733193051632	1	1257224779	1798521931445	\N	1798522531445	coder asks to use Bash	[]	{"tool":"Bash","request":"khipadggut7i"}	Reply yes within 10m to let coder do exactly what follows, once. Any other answer, or none, means no.\n\nmake clean	\N		0	0
\.


--
-- Data for Name: office; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.office (format, revision, clock_offset, oldest_format) FROM stdin;
2	1798521931369	0	2
\.


--
-- Data for Name: prerequisites; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.prerequisites (message, request) FROM stdin;
471471733188077080	471471733186557771
\.


--
-- Data for Name: quota_use; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.quota_use (agent, day, bytes, last_at) FROM stdin;
remote	20816	2769	1798521930876
\.


--
-- Data for Name: receipts; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.receipts (slot, xid, signature) FROM stdin;
727	727	29928593514709823
728	728	66667597627632390
729	729	19620977785470475
730	730	34022769240511966
731	731	36008216872823974
732	732	43018640869773040
733	733	20763343449157493
734	734	32410067830874791
735	735	33602800762803444
736	736	42319086798931891
737	737	59420416582150858
738	738	44430357618796949
739	739	9192558599983505
740	740	47855694823376210
741	741	14379857645211309
742	742	17128677421571960
743	743	17351686884923375
744	744	15463047516517780
745	745	9650229285989633
746	746	31641892200008633
747	747	2932248011359537
748	748	11685752903383664
749	749	27461773921054931
750	750	35913975998717106
751	751	30519473491099447
752	752	26024521433529187
753	753	19892590382472332
754	754	58804955984779509
755	755	3756320096275949
756	756	66739961677199527
757	757	45936006871120941
758	758	69683125389431288
759	759	54710920780394188
760	760	44768233838178339
761	761	22611358021181084
762	762	22319812354959183
763	763	46890901163876005
764	764	52816021131283230
765	765	32607933929393468
766	766	69790395121771061
767	767	28700758665113449
768	768	56690463693275327
769	769	70079712854557749
770	770	29100458075101980
771	771	12125659698830199
772	772	10692661149635001
773	773	36944252347554358
774	774	14033889003660598
775	775	17471734090464213
776	776	10684166692077945
777	777	32289761497677455
778	778	22310459863283427
779	779	57266675532628636
780	780	23457896416467510
781	781	34999931914813062
782	782	21255533424146460
783	783	42698840657010974
784	784	20583504772908557
785	785	30528060352950975
786	786	10667686483975000
787	787	42565366967995081
788	788	65955335372393444
789	789	16431270633708914
790	790	59651621022307517
791	791	28533398160945573
792	792	8384964552349530
793	793	65513243674990099
794	794	13317900105121962
795	795	12885583731340964
796	796	42876593792575571
797	797	36571561176634366
798	798	14872148658070974
799	799	56030909699347692
800	800	971517295054314
801	801	48467534361338798
802	802	71809305790556762
803	803	42243061201948948
804	804	46061508484110687
805	805	35450794563383859
806	806	59898188483643544
\.


--
-- Data for Name: search_index; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.search_index (message, terms) FROM stdin;
\.


--
-- Data for Name: search_progress; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.search_progress (indexed) FROM stdin;
0
\.


--
-- Data for Name: settings; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.settings (name, value) FROM stdin;
attempts	2
backoff	0.0
operator	"carol"
total_quota	4096
daily_usd dev	20.0
\.


--
-- Data for Name: threads; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.threads (id, max_turns, closed_at, closed_by, reason, muted_at) FROM stdin;
471471733163460504	1	\N	\N		\N
\.


--
-- Data for Name: tokens; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.tokens (digest, id, agent, operator, note, created_at, revoked_at) FROM stdin;
393f8aea586334e004fad0e6761cbca00c6c77b22d00240561c55910404b7a67	qu4t4aq9nn5u	remote	0		1798521930659	\N
0ea588cc359bc99917388180981f8545d257716b70a037aba9de769cab88753d	f4qczfgk23vm	\N	1		1798521930839	\N
\.


--
-- Data for Name: tracked; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.tracked (number, agent, run_id, target, session_key, message, conversation, carried, sent_at, retries, body, status, delivered_at, replied_at, reply, error) FROM stdin;
\.


--
-- Data for Name: usage; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.usage (agent, key, at, message, thread, chain, request, millis, tokens, usd) FROM stdin;
dev	key:turn-1	1798521931391	471471733178107669	471471733178107669	471471733177365163	471471733178107669	3000	1200	0.04
manager	report:64102cc6cd09dd1f5f0c4d7b	1798521931424	471471733177365163	471471733177365163	471471733177365163	471471733177365163	0	300	\N
\.


--
-- Data for Name: usage_totals; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.usage_totals (period, agent, turns, millis, tokens, usd, with_tokens, with_price) FROM stdin;
1798521600000	dev	1	3000	1200	0.04	1	1
1798521600000	manager	1	0	300	0	1	0
\.


--
-- Name: a2a_requests a2a_requests_pkey; Type: CONSTRAINT; Schema: agentpost; Owner: -
--

ALTER TABLE ONLY agentpost.a2a_requests
    ADD CONSTRAINT a2a_requests_pkey PRIMARY KEY (message);


--
-- Name: agents agents_name_key; Type: CONSTRAINT; Schema: agentpost; Owner: -
--

ALTER TABLE ONLY agentpost.agents
    ADD CONSTRAINT agents_name_key UNIQUE (name);


--
-- Name: agents agents_pkey; Type: CONSTRAINT; Schema: agentpost; Owner: -
--

ALTER TABLE ONLY agentpost.agents
    ADD CONSTRAINT agents_pkey PRIMARY KEY (folded);


--
-- Name: attachments attachments_pkey; Type: CONSTRAINT; Schema: agentpost; Owner: -
--

ALTER TABLE ONLY agentpost.attachments
    ADD CONSTRAINT attachments_pkey PRIMARY KEY (message, name);


--
-- Name: awaited awaited_pkey; Type: CONSTRAINT; Schema: agentpost; Owner: -
--

ALTER TABLE ONLY agentpost.awaited
    ADD CONSTRAINT awaited_pkey PRIMARY KEY (request, recipient, agent);


--
-- Name: chains chains_pkey; Type: CONSTRAINT; Schema: agentpost; Owner: -
--

ALTER TABLE ONLY agentpost.chains
    ADD CONSTRAINT chains_pkey PRIMARY KEY (id);


--
-- Name: conversations conversations_pkey; Type: CONSTRAINT; Schema: agentpost; Owner: -
--

ALTER TABLE ONLY agentpost.conversations
    ADD CONSTRAINT conversations_pkey PRIMARY KEY (id);


--
-- Name: deliveries deliveries_pkey; Type: CONSTRAINT; Schema: agentpost; Owner: -
--

ALTER TABLE ONLY agentpost.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (message, agent);


--
-- Name: events events_pkey; Type: CONSTRAINT; Schema: agentpost; Owner: -
--

ALTER TABLE ONLY agentpost.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);


--
-- Name: folder_mail folder_mail_pkey; Type: CONSTRAINT; Schema: agentpost; Owner: -
--

ALTER TABLE ONLY agentpost.folder_mail
    ADD CONSTRAINT folder_mail_pkey PRIMARY KEY (link, box, name);


--
-- Name: keepers keepers_pkey; Type: CONSTRAINT; Schema: agentpost; Owner: -
--

ALTER TABLE ONLY agentpost.keepers
    ADD CONSTRAINT keepers_pkey PRIMARY KEY (agent, message);


--
-- Name: keys keys_pkey; Type: CONSTRAINT; Schema: agentpost; Owner: -
--

ALTER TABLE ONLY agentpost.keys
    ADD CONSTRAINT keys_pkey PRIMARY KEY (sender, key);


--
-- Name: links links_path_key; Type: CONSTRAINT; Schema: agentpost; Owner: -
--

ALTER TABLE ONLY agentpost.links
    ADD CONSTRAINT links_path_key UNIQUE (path);


--
-- Name: links links_pkey; Type: CONSTRAINT; Schema: agentpost; Owner: -
--

ALTER TABLE ONLY agentpost.links
    ADD CONSTRAINT links_pkey PRIMARY KEY (id);


--
-- Name: listeners listeners_pkey; Type: CONSTRAINT; Schema: agentpost; Owner: -
--

ALTER TABLE ONLY agentpost.listeners
    ADD CONSTRAINT listeners_pkey PRIMARY KEY (agent, id);


--
-- Name: members members_pkey; Type: CONSTRAINT; Schema: agentpost; Owner: -
--

ALTER TABLE ONLY agentpost.members
    ADD CONSTRAINT members_pkey PRIMARY KEY (team, agent);


--
-- Name: messages messages_pkey; Type: CONSTRAINT; Schema: agentpost; Owner: -
--

ALTER TABLE ONLY agentpost.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (id);


--
-- Name: prerequisites prerequisites_pkey; Type: CONSTRAINT; Schema: agentpost; Owner: -
--

ALTER TABLE ONLY agentpost.prerequisites
    ADD CONSTRAINT prerequisites_pkey PRIMARY KEY (message, request);


--
-- Name: quota_use quota_use_pkey; Type: CONSTRAINT; Schema: agentpost; Owner: -
--

ALTER TABLE ONLY agentpost.quota_use
    ADD CONSTRAINT quota_use_pkey PRIMARY KEY (agent, day);


--
-- Name: receipts receipts_pkey; Type: CONSTRAINT; Schema: agentpost; Owner: -
--

ALTER TABLE ONLY agentpost.receipts
    ADD CONSTRAINT receipts_pkey PRIMARY KEY (slot);


--
-- Name: search_index search_index_pkey; Type: CONSTRAINT; Schema: agentpost; Owner: -
--

ALTER TABLE ONLY agentpost.search_index
    ADD CONSTRAINT search_index_pkey PRIMARY KEY (message);


--
-- Name: settings settings_pkey; Type: CONSTRAINT; Schema: agentpost; Owner: -
--

ALTER TABLE ONLY agentpost.settings
    ADD CONSTRAINT settings_pkey PRIMARY KEY (name);


--
-- Name: threads threads_pkey; Type: CONSTRAINT; Schema: agentpost; Owner: -
--

ALTER TABLE ONLY agentpost.threads
    ADD CONSTRAINT threads_pkey PRIMARY KEY (id);


--
-- Name: tokens tokens_id_key; Type: CONSTRAINT; Schema: agentpost; Owner: -
--

ALTER TABLE ONLY agentpost.tokens
    ADD CONSTRAINT tokens_id_key UNIQUE (id);


--
-- Name: tokens tokens_pkey; Type: CONSTRAINT; Schema: agentpost; Owner: -
--

ALTER TABLE ONLY agentpost.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (digest);


--
-- Name: tracked tracked_pkey; Type: CONSTRAINT; Schema: agentpost; Owner: -
--

ALTER TABLE ONLY agentpost.tracked
    ADD CONSTRAINT tracked_pkey PRIMARY KEY (number);


--
-- Name: usage usage_pkey; Type: CONSTRAINT; Schema: agentpost; Owner: -
--

ALTER TABLE ONLY agentpost.usage
    ADD CONSTRAINT usage_pkey PRIMARY KEY (agent, key);


--
-- Name: usage_totals usage_totals_pkey; Type: CONSTRAINT; Schema: agentpost; Owner: -
--

ALTER TABLE ONLY agentpost.usage_totals
    ADD CONSTRAINT usage_totals_pkey PRIMARY KEY (period, agent);


--
-- Name: a2a_requests_context; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX a2a_requests_context ON agentpost.a2a_requests USING btree (client, agent, context, message);


--
-- Name: a2a_requests_task; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX a2a_requests_task ON agentpost.a2a_requests USING btree (task);


--
-- Name: awaited_parent; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX awaited_parent ON agentpost.awaited USING btree (parent, agent);


--
-- Name: deliveries_due; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX deliveries_due ON agentpost.deliveries USING btree (due_at, agent, priority, message) WHERE (due_at IS NOT NULL);


--
-- Name: deliveries_expiring; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX deliveries_expiring ON agentpost.deliveries USING btree (expires_at) WHERE ((expires_at IS NOT NULL) AND (state = 'unread'::text));


--
-- Name: deliveries_owed; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX deliveries_owed ON agentpost.deliveries USING btree (message) WHERE ((asker IS NOT NULL) AND ((state = 'unread'::text) OR (state = 'in_progress'::text) OR (state = 'held'::text)));


--
-- Name: deliveries_stopped; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX deliveries_stopped ON agentpost.deliveries USING btree (state, message) WHERE ((state = 'held'::text) OR (state = 'dead'::text));


--
-- Name: deliveries_to_report; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX deliveries_to_report ON agentpost.deliveries USING btree (report_at) WHERE (report_at IS NOT NULL);


--
-- Name: events_message; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX events_message ON agentpost.events USING btree (message) WHERE (message <> id);


--
-- Name: folder_mail_digest; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX folder_mail_digest ON agentpost.folder_mail USING btree (link, digest, box, modified);


--
-- Name: folder_mail_pair; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX folder_mail_pair ON agentpost.folder_mail USING btree (sender, agent, message);


--
-- Name: folder_mail_step; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX folder_mail_step ON agentpost.folder_mail USING btree (link, step, agent);


--
-- Name: folder_mail_topic; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX folder_mail_topic ON agentpost.folder_mail USING btree (sender, agent, topic, message);


--
-- Name: messages_chain; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX messages_chain ON agentpost.messages USING btree (chain, checksum) WHERE (cause IS NOT NULL);


--
-- Name: messages_following; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX messages_following ON agentpost.messages USING btree (id) WHERE (follows <> ''::text);


--
-- Name: messages_parent; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX messages_parent ON agentpost.messages USING btree (parent) WHERE (parent IS NOT NULL);


--
-- Name: messages_thread; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX messages_thread ON agentpost.messages USING btree (thread, id) WHERE (thread <> id);


--
-- Name: prerequisites_request; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX prerequisites_request ON agentpost.prerequisites USING btree (request);


--
-- Name: search_terms; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX search_terms ON agentpost.search_index USING gin (terms);


--
-- Name: tracked_conversation; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX tracked_conversation ON agentpost.tracked USING btree (conversation) WHERE (conversation IS NOT NULL);


--
-- Name: tracked_message; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX tracked_message ON agentpost.tracked USING btree (message);


--
-- Name: tracked_run; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX tracked_run ON agentpost.tracked USING btree (agent, run_id);


--
-- Name: usage_at; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX usage_at ON agentpost.usage USING btree (at);


--
-- Name: usage_chain; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX usage_chain ON agentpost.usage USING btree (chain);


--
-- Name: usage_request; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX usage_request ON agentpost.usage USING btree (request);


--
-- PostgreSQL database dump complete
--

\unrestrict fDS8mENQpgxQ4jJbAnUAfDcwgxRxszsq1LscDw4cabUphRyMLYIqQf6Su7FTSbD

