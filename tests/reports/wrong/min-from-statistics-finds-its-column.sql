-- Bounds belong to the column that is asked for: after a struct, beside a partition's column, and under a filter.
-- folders: sales/n=7
-- files
COPY (SELECT {'a': 'x' || i, 'b': i} AS s, i * 10 AS n, if(i < 2048, 1, 9) AS gap FROM range(4096) t(i))
TO 'wide.parquet' (ROW_GROUP_SIZE 2048);
COPY (SELECT i AS n FROM range(100, 200) t(i)) TO 'sales/n=7/0.parquet';
-- query
SELECT (SELECT max(n) FROM wide), (SELECT min(n) FROM wide WHERE gap = 5), (SELECT max(n) FROM sales),
       (SELECT count(*) FROM sales WHERE n + 0 < 50),
       (SELECT max(file_row_number) FROM read_parquet('wide.parquet', file_row_number = true));
-- expect
40950,,7,100,4095
