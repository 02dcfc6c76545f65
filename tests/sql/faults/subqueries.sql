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
