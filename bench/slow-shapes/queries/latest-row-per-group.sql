-- The latest row of each group, by row_number() = 1, should cost about as much as a grouped arg_max.
SELECT count(*), sum(seen), sum(level)
FROM (SELECT *, row_number() OVER (PARTITION BY device ORDER BY seen DESC) AS place FROM pings)
WHERE place = 1;
