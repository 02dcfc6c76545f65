CREATE TABLE guests AS SELECT i AS id, i % 4 AS room FROM range(8) t(i)

CREATE TABLE keys AS SELECT i % 2 AS room, i AS tag FROM range(6) t(i)

-- A join to distinct rooms changes nothing.
SELECT count(*) FROM guests g LEFT JOIN (SELECT room, max(tag) FROM keys GROUP BY room) k ON g.room = k.room
=> 8

-- These rooms are not distinct.
SELECT count(*) FROM guests g LEFT JOIN (SELECT room FROM keys GROUP BY room, tag) k ON g.room = k.room
=> 16

SELECT count(*) FROM guests g
LEFT JOIN (SELECT room, unnest([1, 2, 3]) FROM (SELECT room FROM keys GROUP BY room)) k ON g.room = k.room
=> 16

-- That the kept side is distinct does not help.
SELECT count(*) FROM (SELECT DISTINCT room FROM guests) g LEFT JOIN keys k ON g.room = k.room
=> 8

-- Duplicates do not matter to DISTINCT, but they do to a window under it.
SELECT DISTINCT g.room FROM guests g LEFT JOIN keys k ON g.room = k.room WHERE g.room > 1
=> 2
=> 3

SELECT count(*) FROM (SELECT DISTINCT g.room FROM guests g LEFT JOIN keys k ON g.room = k.room QUALIFY count(*) OVER () = 16)
=> 4

-- The user's choice of passes does not bring a faulty one back.
SET disabled_optimizers = 'extension'

SELECT count(*) FROM guests g
LEFT JOIN (SELECT room, unnest([1, 2, 3]) FROM (SELECT DISTINCT room FROM keys)) k ON g.room = k.room
=> 16

RESET disabled_optimizers

-- A prepared statement runs on the coordinator alone.
PREPARE doubled AS SELECT count(*) FROM guests g
LEFT JOIN (SELECT room, unnest([1, 2, 3]) FROM (SELECT DISTINCT room FROM keys)) k ON g.room = k.room

EXECUTE doubled
=> 16

SELECT current_setting('disabled_optimizers') = ''
=> true
