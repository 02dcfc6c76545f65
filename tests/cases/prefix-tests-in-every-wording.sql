-- A test of a text's first characters keeps the same rows when it becomes a range.
-- table: a
SELECT i AS id, ['', 'a', 'ab', 'ab' || chr(127), 'abc', 'ac', 'é', 'éa', chr(1114111) || 'x', NULL][1 + i // 200] AS s
FROM range(2000) t(i);
-- query
SELECT 1 AS test, count(*) FROM a WHERE starts_with(s, 'ab')
UNION ALL SELECT 2, count(*) FROM a WHERE s ^@ 'é'
UNION ALL SELECT 3, count(*) FROM a WHERE starts_with(s, '')
UNION ALL SELECT 4, count(*) FROM a WHERE starts_with(s, chr(1114111))
UNION ALL SELECT 5, count(*) FROM a WHERE left(s, 3) = 'ab'
UNION ALL SELECT 6, count(*) FROM a WHERE left(s, -1) = 'a'
UNION ALL SELECT 7, count(*) FROM a WHERE 'ab' = substring(s, 1, 2)
UNION ALL SELECT 8, count(*) FROM a WHERE substring(s, 2, 1) = 'b'
UNION ALL SELECT 9, count(*) FROM a WHERE starts_with(s COLLATE nocase, 'AB')
UNION ALL SELECT 10, count(*) FROM a WHERE starts_with(s, 'ab' || chr(127));
