-- A NULL struct in a nested loop does not hide the rows that follow it, on either side.
-- table: few
SELECT i AS id, CASE WHEN i % 3 <> 1 THEN {'x': i % 4, 'y': 'y' || i % 2} END AS k FROM range(40) t(i);
-- table: many
SELECT i AS id, CASE WHEN i % 7 <> 1 THEN {'x': i % 5, 'y': 'y' || i % 3} END AS k FROM range(3000) t(i);
-- query
SELECT few.id, count(many.id), sum(many.id)
FROM few FULL JOIN many ON few.k <= many.k OR few.id = -1 - many.id
GROUP BY few.id;
