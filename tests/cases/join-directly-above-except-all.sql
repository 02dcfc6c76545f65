-- A join with a residual condition reads every column of an EXCEPT ALL, with no projection between them.
-- table: a
SELECT i % 50 AS k, i % 7 AS v FROM range(2000) t(i);
-- table: b
SELECT i % 30 AS k, i % 7 AS v FROM range(200) t(i);
-- query
SELECT * FROM (FROM a EXCEPT ALL FROM b) rest WHERE rest.v + rest.k >= (SELECT max(v) FROM b);
