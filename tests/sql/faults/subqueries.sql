CREATE TEMP TABLE bids AS FROM (VALUES (1, 7, 5), (2, 7, 0), (3, 7, 9)) v(id, lot, price)

CREATE TEMP TABLE asks AS FROM (VALUES (1, 7, 3)) v(id, lot, price)

SELECT id FROM bids b WHERE EXISTS (FROM asks a WHERE a.id <> b.id AND a.price <= b.price)
=> 3

SELECT id FROM bids b WHERE NOT EXISTS (FROM asks a WHERE a.price <= b.price AND a.id IS DISTINCT FROM b.id)
=> 1
=> 2

SELECT id, EXISTS (FROM asks a WHERE a.lot = b.lot AND a.id <> b.id AND a.price <= b.price) FROM bids b
=> 1 | false
=> 2 | false
=> 3 | true

SELECT id, coalesce((SELECT a.price FROM asks a WHERE a.lot = b.lot AND a.id <> b.id AND a.price <= b.price), -1) FROM bids b
=> 1 | -1
=> 2 | -1
=> 3 | 3

-- DuckDB cannot compare intervals in a join that only looks for a match. One month equals 30 days.
CREATE TEMP TABLE waits AS FROM (VALUES (1, INTERVAL 29 DAY), (2, INTERVAL 1 MONTH), (3, INTERVAL 31 DAY), (4, NULL)) v(id, span)

CREATE TEMP TABLE allowances AS FROM (VALUES (INTERVAL 30 DAY), (NULL)) v(span)

SELECT id FROM waits w SEMI JOIN allowances a ON w.span > a.span
=> 3

SELECT id FROM waits w WHERE NOT EXISTS (FROM allowances a WHERE w.span >= a.span)
=> 1
=> 4

SELECT id, span <= ANY (SELECT span FROM allowances), span <> ANY (SELECT span FROM allowances WHERE span IS NOT NULL) FROM waits
=> 1 | true | true
=> 2 | true | false
=> 3 | NULL | true
=> 4 | NULL | NULL
