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
