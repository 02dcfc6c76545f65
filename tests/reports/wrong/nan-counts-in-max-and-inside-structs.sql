-- A NaN that a file's statistics leave out is still its maximum, and passes a filter on a struct's field.
-- python
import pyarrow as pa
import pyarrow.parquet as pq

levels = [float("nan") if i % 10 == 0 else float(i % 50) for i in range(1000)]
columns = {"level": levels, "single": pa.array(levels, pa.float32()), "probe": [{"level": x} for x in levels]}
pq.write_table(pa.table(columns), "readings.parquet", row_group_size=300)
-- query
SELECT (SELECT max(level) FROM readings), (SELECT count(*) FROM readings WHERE single >= 'inf'::FLOAT),
       (SELECT count(*) FROM readings WHERE probe.level > 100), (SELECT count(*) FROM readings WHERE level < 100),
       (SELECT count(*) FROM (FROM readings ORDER BY level DESC LIMIT 120) WHERE isnan(level));
-- expect
nan,100,100,900,100
