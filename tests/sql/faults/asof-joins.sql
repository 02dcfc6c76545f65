CREATE TABLE trades AS FROM (VALUES (1, 'x', 5, 100), (2, 'x', 9, 20), (3, NULL, 9, 100), (4, 'y', NULL, 100)) v(id, item, t, budget)

CREATE TABLE quotes AS FROM (VALUES ('x', 1, 10), ('x', 4, 30), ('x', 8, 40), (NULL, 2, 50), ('y', 3, 60)) v(item, t, price)

-- A side that is known to be empty.
SELECT count(*), count(q.price) FROM trades r ASOF LEFT JOIN (FROM quotes WHERE false) q ON r.t >= q.t
=> 4 | 0

SELECT count(*), count(r.id) FROM (FROM trades LIMIT 0) r ASOF FULL JOIN quotes q ON r.item = q.item AND r.t >= q.t
=> 5 | 0

-- A further condition chooses among the candidates, also beside a null-safe key.
SELECT id, price FROM trades r ASOF LEFT JOIN quotes q
ON r.item IS NOT DISTINCT FROM q.item AND r.t >= q.t AND q.price + 1 <= r.budget + q.t * 0
=> 1 | 30
=> 2 | 10
=> 3 | 50
=> 4 | NULL

-- The choice among the candidates comes before a further join.
SELECT id, price FROM (SELECT id, price FROM trades r ASOF JOIN quotes q ON r.t >= q.t AND q.price < r.budget + 0 * q.t) m
WHERE id NOT IN (SELECT id FROM trades r ASOF JOIN quotes q ON r.t >= q.t AND q.price < r.budget + 0 * q.t WHERE price < m.price)
=> 1 | 30
=> 2 | 10
=> 3 | 40

SELECT count(*) FROM (SELECT r.id FROM trades r ASOF JOIN quotes q ON r.t >= q.t AND q.price < r.budget + 0 * q.t) JOIN trades USING (id)
=> 3

-- The inequality may come first.
SELECT id, price FROM trades r ASOF JOIN quotes q ON r.t >= q.t AND r.item = q.item
=> 1 | 30
=> 2 | 40

-- In a subquery, each outer row gets matches of its own.
WITH known AS MATERIALIZED (FROM quotes)
SELECT n, total FROM range(1, 3) o(n),
LATERAL (SELECT sum(price) AS total FROM trades r ASOF JOIN known q ON r.item = q.item AND r.t >= q.t WHERE id <= n)
=> 1 | 30
=> 2 | 70

SELECT cap, (SELECT sum(price) FROM trades r ASOF JOIN (FROM quotes WHERE price <= cap) q ON r.t >= q.t)
FROM (VALUES (10), (30), (NULL)) o(cap)
=> 10 | 30
=> 30 | 90
=> NULL | NULL

SELECT n, (SELECT (SELECT count(id) FROM trades r ASOF RIGHT JOIN (FROM quotes WHERE t >= n) q ON r.t >= q.t))
FROM (VALUES (1), (8)) o(n)
=> 1 | 3
=> 8 | 2

-- DuckDB runs the joins of a prepared statement, and of a plan that is not optimised.
PREPARE matches AS SELECT count(q.t) FROM (SELECT [7, i] AS k, 9 AS t FROM range(100) t(i)) r
ASOF LEFT JOIN (SELECT [7, 2 * i] AS k, 1 AS t FROM range(50) t(i)) q ON r.k = q.k AND r.t >= q.t

EXECUTE matches
=> 50

PREPARE spelled AS SELECT count(*) FROM (VALUES ('B' COLLATE NOCASE), ('d')) r(s)
ASOF JOIN (VALUES ('a'), ('C')) q(s) ON r.s COLLATE NOCASE >= q.s

EXECUTE spelled
=> 2

PRAGMA disable_optimizer

SELECT count(q.t) FROM (SELECT [7, i] AS k, 9 AS t FROM range(100) t(i)) r
ASOF LEFT JOIN (SELECT [7, 2 * i] AS k, 1 AS t FROM range(50) t(i)) q ON r.k = q.k AND r.t >= q.t
=> 50

-- A right join that does not read the outer query, below a join that does.
SELECT n, total FROM range(2) o(n),
LATERAL (SELECT sum(l.id) AS total FROM (SELECT r.id FROM trades r ASOF RIGHT JOIN quotes q ON r.item = q.item AND r.t >= q.t) l
LEFT JOIN (FROM trades WHERE id > n) x ON l.id = x.id) ORDER BY n
=> 0 | 3
=> 1 | 3
