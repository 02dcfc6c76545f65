CREATE TABLE ids AS SELECT i AS id, i // 1000 AS block FROM range(260000) t(i)

SELECT count(*), min(id) FROM (SELECT id FROM ids ORDER BY id OFFSET 130000)
=> 130000 | 130000

SELECT count(*), max(block) FROM (SELECT DISTINCT block FROM ids ORDER BY block LIMIT 200)
=> 200 | 199

CREATE TEMP TABLE towns AS FROM (VALUES ('alexandria', 1), ('washington', 2)) v(name, n)

SELECT min(name), max(name) FROM towns
=> alexandria | washington

-- Each row group is ruled out, but by another filter.
CREATE TEMP TABLE halves AS SELECT i AS id, i // 122880 AS a, 1 - i // 122880 AS b FROM range(245760) t(i)

SELECT min(id) FROM halves WHERE a = 1 AND b = 1
=> NULL

-- An infinite date has no month.
CREATE TABLE ends AS FROM (VALUES (DATE '2024-05-06'), (DATE 'infinity')) v(d)

SELECT count(month(d)), count(*) FILTER (dayofweek(d) IS NULL), count(date_part('quarter', d)), count(hour(d::TIMESTAMP)) FROM ends
=> 1 | 1 | 1 | 1

CREATE SEQUENCE tickets

SELECT nextval('tickets') FROM range(5) LIMIT 1 OFFSET 2
=> 3

-- A filter on a volatile group tests the value that is shown.
SELECT max(r) < 0.5 FROM (SELECT random() + range * 0 AS r, count(*) FROM range(1000) GROUP BY 1 HAVING r < 0.5)
=> true

-- A top-N whose keys are structs.
SELECT s.block, u.id FROM (SELECT {'block': block % 3} AS s, {'id': id} AS u FROM ids WHERE id % 7 = 1 ORDER BY s DESC, u DESC LIMIT 2)
=> 2 | 257993
=> 2 | 257986
