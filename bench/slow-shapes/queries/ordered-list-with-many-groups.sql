-- list() with an ORDER BY, over many small groups, should cost about as much as sorting each list afterwards.
SELECT count(*), sum(items[1]), sum(items[-1]) FROM (SELECT list(item ORDER BY added) AS items FROM picks GROUP BY basket);
