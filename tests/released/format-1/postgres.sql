--
-- PostgreSQL database dump
--

\restrict QYpGcKSGJnaxd779aXukKEg2NMJv2eThGyTIbQZFAvPVAh2L6sT4w0QW4zj8gn3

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
    folder text COLLATE pg_catalog."C"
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
-- Name: chains; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.chains (
    id bigint NOT NULL,
    messages bigint NOT NULL,
    echoes bigint NOT NULL,
    base_depth bigint NOT NULL,
    renewed bigint NOT NULL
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
    speech bigint NOT NULL,
    attempts bigint NOT NULL,
    claims bigint NOT NULL,
    token text COLLATE pg_catalog."C",
    lease bigint,
    answer bigint,
    changed_at bigint NOT NULL,
    reason text NOT NULL COLLATE pg_catalog."C"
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
    since bigint NOT NULL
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
    until bigint NOT NULL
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
    body text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: office; Type: TABLE; Schema: agentpost; Owner: -
--

CREATE TABLE agentpost.office (
    format bigint NOT NULL,
    revision bigint NOT NULL,
    clock_offset bigint NOT NULL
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
-- Data for Name: a2a_requests; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.a2a_requests (message, task, client, agent, context) FROM stdin;
\.


--
-- Data for Name: agents; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.agents (folded, name, about, joined_at, seen_at, unread, ready, in_progress, handling, failing, paused_until, muted_at, folder) FROM stdin;
alice	alice		1798521925280	\N	7	7	0	\N		\N	\N	\N
bob	bob		1798181892991	1798181893205	4	3	1	471382594211337940		\N	\N	\N
carol	carol		1798181892995	\N	4	4	0	\N		\N	\N	\N
审查员	审查员	评审	1798181893001	\N	1	1	0	\N		\N	\N	\N
\.


--
-- Data for Name: attachments; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.attachments (message, name, content) FROM stdin;
471382594218904139	报告.bin	\\x000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f202122232425262728292a2b2c2d2e2f303132333435363738393a3b3c3d3e3f404142434445464748494a4b4c4d4e4f505152535455565758595a5b5c5d5e5f606162636465666768696a6b6c6d6e6f707172737475767778797a7b7c7d7e7f808182838485868788898a8b8c8d8e8f909192939495969798999a9b9c9d9e9fa0a1a2a3a4a5a6a7a8a9aaabacadaeafb0b1b2b3b4b5b6b7b8b9babbbcbdbebfc0c1c2c3c4c5c6c7c8c9cacbcccdcecfd0d1d2d3d4d5d6d7d8d9dadbdcdddedfe0e1e2e3e4e5e6e7e8e9eaebecedeeeff0f1f2f3f4f5f6f7f8f9fafbfcfdfeff
\.


--
-- Data for Name: chains; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.chains (id, messages, echoes, base_depth, renewed) FROM stdin;
471382594164691916	2	0	0	0
471382594167277640	2	0	0	0
471382594200027317	2	0	0	0
471382594211337940	2	0	0	0
\.


--
-- Data for Name: conversations; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.conversations (id, source, target, max_turns, context, started_at, ended_at, reason, thread) FROM stdin;
\.


--
-- Data for Name: deliveries; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.deliveries (message, agent, state, priority, due_at, expires_at, report_at, asker, speech, attempts, claims, token, lease, answer, changed_at, reason) FROM stdin;
471382594163611465	bob	done	1	\N	\N	\N	\N	1	1	1	4w9q47	900000	\N	1798181893023	
471382594164691916	bob	done	1	\N	\N	\N	alice	1	1	1	cuz34s	900000	471382594166551074	1798181893030	
471382594166551074	alice	unread	1	0	\N	\N	\N	2	0	0	\N	\N	\N	1798181893030	
471382594167277640	bob	done	1	\N	\N	\N	alice	1	1	1	pihzc4	900000	471382594168879979	1798181893039	no source
471382594168845785	alice	done	1	\N	\N	\N	\N	0	0	0	\N	\N	\N	1798181893039	
471382594168879979	alice	unread	1	0	\N	\N	\N	2	0	0	\N	\N	\N	1798181893039	
471382594171482414	bob	done	1	\N	\N	\N	alice	1	1	1	aah3zh	900000	\N	1798181893060	
471382594174383556	alice	done	1	\N	\N	\N	\N	0	0	0	\N	\N	\N	1798181893060	
471382594174886613	bob	dead	1	\N	\N	\N	\N	1	1	1	\N	900000	\N	1798181893072	no disk
471382594177533438	alice	unread	1	0	\N	\N	\N	1	0	0	\N	\N	\N	1798181893072	
471382594177533439	carol	unread	1	0	\N	\N	\N	1	0	0	\N	\N	\N	1798181893072	
471382594178822935	bob	cancelled	1	\N	\N	\N	\N	1	0	0	\N	\N	\N	1798181893092	
471382594185090921	bob	expired	1	\N	1798181893111	\N	\N	1	0	0	\N	\N	\N	1798181893157	
471382594199753444	alice	unread	1	0	\N	\N	\N	1	0	0	\N	\N	\N	1798181893157	
471382594199753445	carol	unread	1	0	\N	\N	\N	1	0	0	\N	\N	\N	1798181893157	
471382594200027317	bob	done	1	\N	\N	\N	alice	1	1	1	we6gtj	900000	471382594203213931	1798181893170	
471382594203213931	alice	unread	1	0	\N	\N	bob	2	0	0	\N	\N	\N	1798181893170	
471382594206347617	bob	held	1	\N	\N	\N	\N	3	0	0	\N	\N	\N	1798181893182	its thread has used its 1 turns
471382594206347619	alice	unread	1	0	\N	\N	\N	1	0	0	\N	\N	\N	1798181893182	
471382594206347620	carol	unread	1	0	\N	\N	\N	1	0	0	\N	\N	\N	1798181893182	
471382594211337940	bob	in_progress	1	1798268293206	\N	1800773893201	alice	1	1	1	edm688	86400000	\N	1798181893205	
471382594212659120	alice	done	1	\N	\N	\N	\N	0	0	0	\N	\N	\N	1798181893206	
471382594212677505	alice	unread	1	0	\N	\N	\N	1	0	0	\N	\N	\N	1798181893206	
471382594212677505	carol	unread	1	0	\N	\N	\N	1	0	0	\N	\N	\N	1798181893206	
471382594212677505	审查员	unread	1	0	\N	\N	\N	1	0	0	\N	\N	\N	1798181893206	
471382594216590879	bob	unread	1	1798268293221	\N	\N	\N	1	0	0	\N	\N	\N	1798181893221	
471382594217604286	bob	unread	1	0	\N	\N	\N	1	0	0	\N	\N	\N	1798181893225	
471382594218904139	bob	unread	1	0	\N	\N	\N	1	0	0	\N	\N	\N	1798181893230	
471382594230984013	bob	unread	0	0	\N	\N	\N	1	0	0	\N	\N	\N	1798181893276	
\.


--
-- Data for Name: events; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.events (id, at, type, agent, message, detail) FROM stdin;
471471731580617552	1798521925280	joined	alice	\N	
471382594152868068	1798181892978	joined	alice	\N	
471382594156260331	1798181892991	joined	bob	\N	
471382594157309856	1798181892995	joined	carol	\N	
471382594158857632	1798181893001	joined	审查员	\N	
471382594160994574	1798181893009	configured	\N	\N	attempts = 1
471382594162016165	1798181893013	configured	\N	\N	operator = carol
471382594163611465	1798181893019	sent	alice	471382594163611465	
471382594164400218	1798181893022	claimed	bob	471382594163611465	
471382594164667306	1798181893023	done	bob	471382594163611465	
471382594164691916	1798181893023	sent	alice	471382594164691916	
471382594166489511	1798181893030	claimed	bob	471382594164691916	
471382594166551074	1798181893030	sent	bob	471382594166551074	
471382594166551075	1798181893030	replied	bob	471382594164691916	
471382594167277640	1798181893033	sent	alice	471382594167277640	
471382594168602522	1798181893038	claimed	bob	471382594167277640	
471382594168845785	1798181893039	sent	bob	471382594168845785	
471382594168879979	1798181893039	sent	bob	471382594168879979	
471382594168879980	1798181893039	replied	bob	471382594167277640	
471382594171482414	1798181893049	sent	alice	471382594171482414	
471382594174090182	1798181893059	claimed	bob	471382594171482414	
471382594174383556	1798181893060	sent	bob	471382594174383556	
471382594174383557	1798181893060	done	bob	471382594171482414	
471382594174886613	1798181893062	sent	alice	471382594174886613	
471382594177525057	1798181893072	claimed	bob	471382594174886613	
471382594177533436	1798181893072	failed	bob	471382594174886613	no disk
471382594177533437	1798181893072	dead	bob	471382594174886613	no disk
471382594177533438	1798181893072	sent	postmaster	471382594177533438	
471382594177533439	1798181893072	sent	postmaster	471382594177533439	
471382594177765686	1798181893073	configured	\N	\N	attempts = 2
471382594178822935	1798181893077	sent	alice	471382594178822935	
471382594182737882	1798181893092	cancelled	bob	471382594178822935	
471382594185090921	1798181893101	sent	alice	471382594185090921	
471382594199753443	1798181893157	expired	bob	471382594185090921	
471382594199753444	1798181893157	sent	postmaster	471382594199753444	
471382594199753445	1798181893157	sent	postmaster	471382594199753445	
471382594200027317	1798181893158	sent	alice	471382594200027317	
471382594202952572	1798181893169	claimed	bob	471382594200027317	
471382594203213931	1798181893170	sent	bob	471382594203213931	
471382594203213932	1798181893170	replied	bob	471382594200027317	
471382594206347617	1798181893182	sent	alice	471382594206347617	
471382594206347618	1798181893182	held	bob	471382594206347617	its thread has used its 1 turns
471382594206347619	1798181893182	sent	postmaster	471382594206347619	
471382594206347620	1798181893182	sent	postmaster	471382594206347620	
471382594210561884	1798181893198	closed	\N	471382594200027317	enough
471382594211337940	1798181893201	sent	alice	471382594211337940	
471382594212336915	1798181893205	claimed	bob	471382594211337940	
471382594212659120	1798181893206	sent	bob	471382594212659120	
471382594212677505	1798181893206	sent	bob	471382594212677505	
471382594216590879	1798181893221	sent	alice	471382594216590879	
471382594217604286	1798181893225	sent	alice	471382594217604286	
471382594218904139	1798181893230	sent	alice	471382594218904139	
471382594230984013	1798181893276	sent	alice	471382594230984013	
\.


--
-- Data for Name: folder_mail; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.folder_mail (link, box, name, digest, step, message, sender, agent, since) FROM stdin;
\.


--
-- Data for Name: keys; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.keys (sender, key, fingerprint, message, thread, sent_at) FROM stdin;
alice	k-1	ecb7494713cd94f117fa0539de0e3e65	471382594217604286	471382594217604286	1798181893225
postmaster	471382594200027317/1/alice		471382594206347619	471382594206347619	1798181893182
postmaster	471382594200027317/1/carol		471382594206347620	471382594206347620	1798181893182
\.


--
-- Data for Name: links; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.links (id, path, format, machine, linked, history_until, deliver, notes) FROM stdin;
\.


--
-- Data for Name: listeners; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.listeners (agent, id, slots, busy, question, machine, pid, until) FROM stdin;
\.


--
-- Data for Name: members; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.members (team, agent) FROM stdin;
team	alice
team	bob
team	carol
team	审查员
\.


--
-- Data for Name: messages; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.messages (id, sender, recipients, kind, purpose, origin, priority, expects_reply, thread, reply_to, cause, chain, depth, checksum, sent_at, expires_at, deadline, subject, attachments, data, body) FROM stdin;
471382594163611465	alice	bob	notify	message	local	1	0	471382594163611465	\N	\N	471382594163611465	1	3251949323	1798181893019	\N	\N		[]	{}	done
471382594164691916	alice	bob	query	message	local	1	1	471382594164691916	\N	\N	471382594164691916	1	846526869	1798181893023	\N	\N	构建	[]	{}	绿了吗？
471382594166551074	bob	alice	notify	answer	local	1	0	471382594164691916	471382594164691916	471382594164691916	471382594164691916	0	2944111614	1798181893030	\N	\N	构建	[]	{}	收到
471382594167277640	alice	bob	delegate	message	local	1	1	471382594167277640	\N	\N	471382594167277640	1	147492284	1798181893033	\N	\N		[]	{}	failed task
471382594168845785	bob	alice	notify	progress	local	1	0	471382594167277640	471382594167277640	471382594167277640	471382594167277640	1	3435826177	1798181893039	\N	\N		[]	{}	half way
471382594168879979	bob	alice	notify	failure	local	1	0	471382594167277640	471382594167277640	471382594167277640	471382594167277640	0	4040591164	1798181893039	\N	\N		[]	{}	no source
471382594171482414	alice	bob	query	message	local	1	1	471382594171482414	\N	\N	471382594171482414	1	4275706036	1798181893049	\N	\N		[]	{}	silenced
471382594174383556	bob	alice	notify	silence	local	1	0	471382594171482414	471382594171482414	471382594171482414	471382594171482414	1	2426463015	1798181893060	\N	\N		[]	{}	NO_REPLY
471382594174886613	alice	bob	notify	message	local	1	0	471382594174886613	\N	\N	471382594174886613	1	1021077124	1798181893062	\N	\N		[]	{}	dead
471382594177533438	postmaster	alice	notify	notice	local	1	0	471382594177533438	\N	471382594174886613	471382594174886613	1	1908968049	1798181893072	\N	\N	Dead: message 7md4jkn9f3vt from alice to bob	[]	{"rule":"dead","message":"7md4jkn9f3vt","thread":"7md4jkn9f3vt"}	Dead: message 7md4jkn9f3vt from alice to bob. bob did not finish it in 1 attempts. It is kept; to try again: agentpost retry 7md4jkn9f3vt\n\nThe last failure: no disk
471382594177533439	postmaster	carol	notify	notice	local	1	0	471382594177533439	\N	471382594174886613	471382594174886613	1	1908968049	1798181893072	\N	\N	Dead: message 7md4jkn9f3vt from alice to bob	[]	{"rule":"dead","message":"7md4jkn9f3vt","thread":"7md4jkn9f3vt"}	Dead: message 7md4jkn9f3vt from alice to bob. bob did not finish it in 1 attempts. It is kept; to try again: agentpost retry 7md4jkn9f3vt\n\nThe last failure: no disk
471382594178822935	alice	bob	notify	message	local	1	0	471382594178822935	\N	\N	471382594178822935	1	1404397368	1798181893077	\N	\N		[]	{}	cancelled
471382594185090921	alice	bob	notify	message	local	1	0	471382594185090921	\N	\N	471382594185090921	1	373998127	1798181893101	1798181893111	\N		[]	{}	expired
471382594199753444	postmaster	alice	notify	notice	local	1	0	471382594199753444	\N	471382594185090921	471382594185090921	1	2106220149	1798181893157	\N	\N	Expired: message zjk3egzrs3wx from alice to bob	[]	{"rule":"expired","message":"zjk3egzrs3wx","thread":"zjk3egzrs3wx"}	Expired: message zjk3egzrs3wx from alice to bob. bob had not taken it when its time ran out. It is kept; to deliver it all the same: agentpost retry zjk3egzrs3wx
471382594199753445	postmaster	carol	notify	notice	local	1	0	471382594199753445	\N	471382594185090921	471382594185090921	1	2106220149	1798181893157	\N	\N	Expired: message zjk3egzrs3wx from alice to bob	[]	{"rule":"expired","message":"zjk3egzrs3wx","thread":"zjk3egzrs3wx"}	Expired: message zjk3egzrs3wx from alice to bob. bob had not taken it when its time ran out. It is kept; to deliver it all the same: agentpost retry zjk3egzrs3wx
471382594200027317	alice	bob	collaborate	message	local	1	1	471382594200027317	\N	\N	471382594200027317	1	1387297575	1798181893158	\N	\N		[]	{}	turn 1
471382594203213931	bob	alice	collaborate	message	local	1	1	471382594200027317	471382594200027317	471382594200027317	471382594200027317	1	2852521429	1798181893170	\N	\N		[]	{}	turn 1, back
471382594206347617	alice	bob	notify	message	local	1	0	471382594200027317	\N	\N	471382594206347617	1	3282347889	1798181893182	\N	\N		[]	{}	held
471382594206347619	postmaster	alice	notify	notice	local	1	0	471382594206347619	\N	471382594206347617	471382594206347617	1	2506930479	1798181893182	\N	\N	Held: message v8q6mmzpr49p from alice to bob	[]	{"rule":"max_turns","message":"v8q6mmzpr49p","thread":"d32sdjfkfyqt"}	Held: message v8q6mmzpr49p from alice to bob. It was not delivered, because its thread has used its 1 turns. Do not send it again: more would be held too, with no further notice. A person can list what is held with `agentpost held`, and let the conversation go on with `agentpost release v8q6mmzpr49p`.
471382594206347620	postmaster	carol	notify	notice	local	1	0	471382594206347620	\N	471382594206347617	471382594206347617	1	2506930479	1798181893182	\N	\N	Held: message v8q6mmzpr49p from alice to bob	[]	{"rule":"max_turns","message":"v8q6mmzpr49p","thread":"d32sdjfkfyqt"}	Held: message v8q6mmzpr49p from alice to bob. It was not delivered, because its thread has used its 1 turns. Do not send it again: more would be held too, with no further notice. A person can list what is held with `agentpost held`, and let the conversation go on with `agentpost release v8q6mmzpr49p`.
471382594211337940	alice	bob	delegate	message	local	1	1	471382594211337940	\N	\N	471382594211337940	1	545196611	1798181893201	\N	1800773893201		[]	{}	in progress
471382594212659120	bob	alice	notify	progress	local	1	0	471382594211337940	471382594211337940	471382594211337940	471382594211337940	1	1257607823	1798181893206	\N	\N		[]	{}	begun
471382594212677505	bob	alice,carol,审查员	notify	message	local	1	0	471382594212677505	\N	471382594211337940	471382594211337940	2	3312898988	1798181893206	\N	\N		[]	{}	caused by the task
471382594216590879	alice	bob	notify	message	local	1	0	471382594216590879	\N	\N	471382594216590879	1	1669621075	1798181893221	\N	\N		[]	{}	delayed
471382594217604286	alice	bob	notify	message	local	1	0	471382594217604286	\N	\N	471382594217604286	1	1929173472	1798181893225	\N	\N		[]	{"n":[1,"二"]}	keyed
471382594218904139	alice	bob	notify	message	local	1	0	471382594218904139	\N	\N	471382594218904139	1	1188722861	1798181893230	\N	\N		[{"name": "报告.bin", "size": 256, "media_type": "application/octet-stream"}]	{}	附件在此
471382594230984013	alice	bob	notify	message	local	0	0	471382594230984013	\N	\N	471382594230984013	1	672328522	1798181893276	\N	\N		[]	{}	urgent
\.


--
-- Data for Name: office; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.office (format, revision, clock_offset) FROM stdin;
1	2	0
\.


--
-- Data for Name: receipts; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.receipts (slot, xid, signature) FROM stdin;
727	727	20894232296935761
729	729	57463144846976776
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
operator	"carol"
\.


--
-- Data for Name: threads; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.threads (id, max_turns, closed_at, closed_by, reason, muted_at) FROM stdin;
471382594200027317	1	1798181893198	\N	enough	\N
\.


--
-- Data for Name: tokens; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.tokens (digest, id, agent, operator, note, created_at, revoked_at) FROM stdin;
\.


--
-- Data for Name: tracked; Type: TABLE DATA; Schema: agentpost; Owner: -
--

COPY agentpost.tracked (number, agent, run_id, target, session_key, message, conversation, carried, sent_at, retries, body, status, delivered_at, replied_at, reply, error) FROM stdin;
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
-- Name: a2a_requests_context; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX a2a_requests_context ON agentpost.a2a_requests USING btree (client, agent, context, message);


--
-- Name: a2a_requests_task; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX a2a_requests_task ON agentpost.a2a_requests USING btree (task);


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
-- Name: folder_mail_pair; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX folder_mail_pair ON agentpost.folder_mail USING btree (sender, agent, message);


--
-- Name: folder_mail_step; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX folder_mail_step ON agentpost.folder_mail USING btree (link, step, agent);


--
-- Name: messages_chain; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX messages_chain ON agentpost.messages USING btree (chain, checksum) WHERE (cause IS NOT NULL);


--
-- Name: messages_thread; Type: INDEX; Schema: agentpost; Owner: -
--

CREATE INDEX messages_thread ON agentpost.messages USING btree (thread, id) WHERE (thread <> id);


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
-- PostgreSQL database dump complete
--

\unrestrict QYpGcKSGJnaxd779aXukKEg2NMJv2eThGyTIbQZFAvPVAh2L6sT4w0QW4zj8gn3

