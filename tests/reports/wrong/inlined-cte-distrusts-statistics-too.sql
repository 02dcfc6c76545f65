-- DuckDB copies a CTE's scan when it inlines it. The copy must find NaN and BLOBs as the original does.
-- files
COPY (SELECT i, unhex('c0ff0' || i % 8) AS digest FROM range(4000) t(i)) TO 'uploads.parquet';
-- query
WITH u AS NOT MATERIALIZED (FROM uploads)
SELECT i FROM u WHERE digest = '\xC0\xFF\x03'::BLOB AND i < 9 UNION ALL SELECT i FROM u WHERE digest = '\xC0\xFF\x05'::BLOB AND i < 9
ORDER BY i;
-- expect
3
5
