SELECT count(*), sum(seen), sum(level)
FROM (SELECT max(seen) AS seen, arg_max(level, seen) AS level FROM pings GROUP BY device);
