-- The tokenizer makes the terms, so no locale or dictionary of the server plays a part.
CREATE TABLE search_index (
    message INTEGER PRIMARY KEY,
    terms   text[] COLLATE "C" NOT NULL
);
CREATE INDEX search_terms ON search_index USING gin (terms);

-- A function, because GIN needs the bitmap scans that our sessions turn off. The subquery keeps
-- the planner from walking the ids instead.
CREATE FUNCTION search_hits(wanted text[], above bigint, below bigint) RETURNS SETOF bigint
LANGUAGE sql STABLE SET enable_bitmapscan = on AS $$
    SELECT message FROM (
        SELECT message FROM agentpost.search_index WHERE terms @> wanted OFFSET 0
    ) AS hits
    WHERE message > above AND message < below ORDER BY message DESC
$$;
