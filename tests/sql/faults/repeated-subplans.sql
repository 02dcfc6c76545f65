CREATE TABLE ink AS SELECT i AS id, i * 2 AS cost FROM range(50) t(i)

CREATE TABLE paper AS SELECT i AS id, i * 3 AS cost FROM range(40) t(i)

-- Two sums over one join read columns that have the same place in different tables.
SELECT 'ink', sum(ink.cost) FROM ink JOIN paper USING (id) WHERE ink.cost + paper.cost > 3
UNION ALL
SELECT 'paper', sum(paper.cost) FROM ink JOIN paper USING (id) WHERE ink.cost + paper.cost > 3
=> ink | 1560
=> paper | 2340

-- The same for the two sides of a self-join.
SELECT (SELECT max(a.cost) FROM ink a JOIN ink b ON a.id = b.id + 5 WHERE a.cost + b.cost > 0),
       (SELECT max(b.cost) FROM ink a JOIN ink b ON a.id = b.id + 5 WHERE a.cost + b.cost > 0)
=> 98 | 88

-- A repeated subplan inside another, and once more outside it.
SELECT sum(n) FROM (
  SELECT max(total) AS n FROM (SELECT id % 4, sum(cost) AS total FROM ink GROUP BY ALL)
  UNION ALL SELECT max(total) FROM (SELECT id % 4, sum(cost) AS total FROM ink GROUP BY ALL)
  UNION ALL SELECT min(total) FROM (SELECT id % 4, sum(cost) AS total FROM ink GROUP BY ALL))
=> 1876

-- Equal aggregates are merged under a CTE that a subquery has lifted above them.
SELECT id % 2, count(cost), count(*), max(cost),
       (WITH c AS MATERIALIZED (FROM paper) SELECT count(*) FROM c WHERE c.id < max(ink.cost) - 90)
FROM ink GROUP BY id % 2
=> 0 | 25 | 25 | 96 | 6
=> 1 | 25 | 25 | 98 | 8
