-- Bounds that DuckDB cannot read are ignored, and do not fail the query.
-- files
COPY (FROM (VALUES ('infinity'::TIMESTAMP_MS), ('2024-01-01'), ('-infinity')) v(t)) TO 'times.parquet';
-- python
import pyarrow as pa
import pyarrow.parquet as pq

pq.write_table(pa.table({"h": pa.array([1.5, 2.5, 7.0], pa.float32()).cast(pa.float16())}), "halves.parquet")
-- query
SELECT (SELECT count(*) FROM times WHERE t > '2020-01-01'), (SELECT count(*) FROM halves WHERE h > 2);
-- expect
2,2
