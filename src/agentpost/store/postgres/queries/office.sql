-- name: clock
CAST(floor(date_part('epoch', clock_timestamp()) * 1000) AS BIGINT);
