-- name: clock
CAST(round(unixepoch('subsec') * 1000) AS INTEGER);
