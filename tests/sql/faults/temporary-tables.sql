CREATE TEMP TABLE stock AS SELECT 1 AS id

BEGIN

INSERT INTO stock VALUES (2)

DELETE FROM stock WHERE id = 1 RETURNING id
=> 1

DELETE FROM stock RETURNING id
=> error: its own transaction inserted

ROLLBACK

MERGE INTO stock s USING (SELECT 1 AS id) t ON s.id = t.id WHEN MATCHED AND s IS NOT DISTINCT FROM t THEN UPDATE SET id = 7

FROM stock
=> 7

-- A column that exists keeps its values.
CREATE TEMP TABLE filled AS SELECT 1 AS a, 5 AS b

ALTER TABLE filled ADD COLUMN IF NOT EXISTS b INTEGER DEFAULT (random() * 0)::INTEGER

FROM filled
=> 1 | 5

-- A column's name in another case is the same column.
CREATE TEMP TABLE keyed (id INTEGER PRIMARY KEY, Amount INTEGER DEFAULT 0)

INSERT INTO keyed (ID, amount) VALUES (1, 7) ON CONFLICT DO NOTHING

FROM keyed
=> 1 | 7

-- Rows whose key is NULL do not conflict.
CREATE TEMP TABLE badges (code INT UNIQUE, mail VARCHAR UNIQUE, n INT)

INSERT OR IGNORE INTO badges VALUES (NULL, NULL, 1), (NULL, NULL, 2), (3, NULL, 3), (3, NULL, 4)

INSERT INTO badges VALUES (NULL, 'a', 5), (NULL, 'b', 6) ON CONFLICT (code) DO UPDATE SET n = 0

SELECT list(n ORDER BY n) FROM badges
=> [1, 2, 3, 5, 6]
