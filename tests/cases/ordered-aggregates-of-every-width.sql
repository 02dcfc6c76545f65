-- An ordered aggregate sees its group's rows in order, with their NULLs, whatever their types and however many they are.
-- table: a
SELECT i AS id, CASE WHEN i < 5000 THEN -1 ELSE i // 3 END AS g, nullif(hash(i) % 1000, 7) AS v,
       nullif('a text that is not inlined ' || i % 13, 'a text that is not inlined 0') AS s
FROM range(9000) t(i);
-- query
SELECT g, md5(list(v ORDER BY s DESC NULLS FIRST, id)::VARCHAR), md5(string_agg(s, '/' ORDER BY v, id DESC)),
       md5(list(id % 2 = 0 ORDER BY [v, id]) FILTER (id % 5 > 0)::VARCHAR), md5(list(v::HUGEINT ORDER BY -id)::VARCHAR),
       md5(list([v] ORDER BY id)::VARCHAR), arg_min(s, id % 2 ORDER BY id DESC)
FROM a GROUP BY ROLLUP (g);
