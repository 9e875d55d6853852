-- What the import of linked folders has to know.

-- name: link
-- rows: all
SELECT 1 FROM links WHERE id = :id;

-- name: link_at
SELECT 1 FROM links WHERE path = :path;
