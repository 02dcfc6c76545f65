CREATE TABLE north (city VARCHAR COLLATE NOCASE, n INTEGER)

INSERT INTO north VALUES ('Oslo', 1), ('oslo', 2), ('Bergen', 3), (NULL, 4)

CREATE TABLE south (city VARCHAR COLLATE NOCASE)

INSERT INTO south VALUES ('OSLO'), ('Rome'), (NULL)

SELECT city FROM north EXCEPT FROM south
=> Bergen

SELECT lower(city) FROM (SELECT city FROM north INTERSECT FROM south)
=> oslo
=> NULL

SELECT lower(city) FROM (SELECT city FROM north EXCEPT ALL FROM south)
=> oslo
=> bergen

SELECT lower(city) FROM (SELECT city FROM north INTERSECT ALL FROM south)
=> oslo
=> NULL

-- One side's collation is enough, whichever it is.
SELECT count(*) FROM (SELECT 'rome' EXCEPT FROM south)
=> 0

SELECT count(*) FROM ((SELECT 'rome' UNION ALL FROM south) EXCEPT SELECT 'ROME')
=> 2

SELECT (SELECT count(*) FROM (SELECT city FROM north UNION FROM south)), (SELECT count(*) FROM (SELECT DISTINCT city FROM north))
=> 4 | 3

SELECT n, city IN (FROM south WHERE city IS NOT NULL), count(*) OVER (PARTITION BY city), rank() OVER (ORDER BY city) FROM north
=> 1 | true | 2 | 2
=> 2 | true | 2 | 2
=> 3 | false | 1 | 1
=> 4 | NULL | 1 | 4

SELECT n, (SELECT count(*) FROM (FROM south EXCEPT SELECT north.city)) FROM north
=> 1 | 2
=> 2 | 2
=> 3 | 3
=> 4 | 2

-- A filter that tells equal values apart must not save a row from EXCEPT.
CREATE TABLE terms AS SELECT to_months(i) AS long, to_days(30 * i) AS short, (i - 1) * -1e0 AS down, (i - 1) * 1e0 AS up
FROM (VALUES (1), (2)) v(i)

SELECT count(*) FROM (SELECT long FROM terms EXCEPT SELECT short FROM terms) WHERE month(long) > 0
=> 0

SELECT count(*) FROM (SELECT [long] AS l FROM terms EXCEPT ALL SELECT [short] FROM terms) WHERE month(l[1]) > 0
=> 0

SELECT count(*) FROM (SELECT down FROM terms EXCEPT SELECT up FROM terms) WHERE signbit(down)
=> 1

-- Intervals in a list sort as they compare.
SELECT list(n ORDER BY wait) FROM (VALUES (1, [to_months(1)]), (2, [to_days(31)]), (3, [to_days(29)])) v(n, wait)
=> [3, 1, 2]
