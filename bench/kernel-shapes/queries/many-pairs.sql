-- A grouping by two columns into six million groups.
SELECT count(*), max(total)
FROM (SELECT sum(level) AS total FROM readings GROUP BY uuid, channel);
