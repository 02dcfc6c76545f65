-- A grouping into two million groups.
SELECT count(*), max(n), sum(top)
FROM (SELECT count(*) AS n, max(level) AS top FROM readings GROUP BY device_id);
