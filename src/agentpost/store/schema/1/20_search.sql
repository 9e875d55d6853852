-- How far the search index has got. The index itself is each dialect's own `search_index`.
CREATE TABLE search_progress (
    indexed INTEGER NOT NULL  -- every message up to this id is in the index
);
INSERT INTO search_progress VALUES (0);
