CREATE TABLE laps AS FROM (VALUES (1, 'a', 10, NULL), (2, 'a', 10, 4), (3, 'a', 12, NULL), (4, 'b', 7, NULL)) v(id, car, secs, fuel)

-- A distance of zero includes all peers, in either direction and from a column too.
SELECT id, count(*) OVER (ORDER BY secs RANGE BETWEEN 0 FOLLOWING AND 0 FOLLOWING),
       count(*) OVER (ORDER BY secs DESC RANGE BETWEEN 2 PRECEDING AND id * 0 PRECEDING)
FROM laps
=> 1 | 2 | 3
=> 2 | 2 | 3
=> 3 | 1 | 1
=> 4 | 1 | 1

-- A row that ranks before its whole frame.
SELECT id, cume_dist(ORDER BY id) OVER (ORDER BY id ROWS BETWEEN 2 FOLLOWING AND 3 FOLLOWING) FROM laps WHERE id < 4
=> 1 | 0.0
=> 2 | 0.0
=> 3 | 0.0

-- The only value that is not NULL stays in its own frames.
SELECT id, first_value(fuel ORDER BY id IGNORE NULLS) OVER w, last_value(fuel ORDER BY id IGNORE NULLS) OVER w,
       nth_value(fuel, 2 ORDER BY id IGNORE NULLS) OVER w
FROM laps WINDOW w AS (PARTITION BY car)
=> 1 | 4 | 4 | NULL
=> 2 | 4 | 4 | NULL
=> 3 | 4 | 4 | NULL
=> 4 | NULL | NULL | NULL

-- A ROWS frame with no order.
SELECT list_sort(list(n)) FROM (SELECT count(*) OVER (PARTITION BY car ROWS 1 PRECEDING) AS n FROM laps)
=> [1, 1, 2, 2]

-- A window over random values sees the values that are shown.
SELECT count(*) FROM (SELECT r, max(r) OVER (PARTITION BY id) AS top FROM (SELECT id, random() AS r FROM laps)) WHERE r = top
=> 4

-- The first rows of each group, with NULLs, NaN and computed columns.
SELECT car, id * 10, (secs + 1)::VARCHAR FROM laps
QUALIFY row_number() OVER (PARTITION BY car ORDER BY fuel NULLS FIRST, id DESC) <= 2
=> a | 30 | 13
=> a | 10 | 11
=> b | 40 | 8

SELECT id FROM laps QUALIFY row_number() OVER (ORDER BY CASE id WHEN 3 THEN 'nan'::DOUBLE ELSE secs END DESC) = 1
=> 3

-- More rows than are held at once, each of which beats those before it.
SELECT count(*), min(i), sum(place), max(label) FROM (
  SELECT i, 'a label that is not inlined ' || i AS label,
         row_number() OVER (PARTITION BY 'a group that is not inlined ' || i % 50 ORDER BY i DESC) AS place
  FROM range(600000) t(i))
WHERE place BETWEEN 2 AND 3
=> 100 | 599850 | 250 | a label that is not inlined 599949

-- So many groups that none can be dropped early.
SELECT count(*), sum(i) FROM (FROM range(600000) t(i) QUALIFY row_number() OVER (PARTITION BY i % 300000 ORDER BY i) < 2)
=> 300000 | 44999850000
