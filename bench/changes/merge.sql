-- Writes 100 million events in date order, and merges 1% changed and new rows, all in the newest 2% of the dates.
CREATE MACRO events(first, last, step, version) AS TABLE
  SELECT range AS id, DATE '2020-01-01' + (range // 100000)::INTEGER AS day, hash(range) % 1000000 AS customer,
         (hash(range, version) % 100000 / 100)::DECIMAL(9, 2) AS amount, 'state ' || (range + version) % 7 AS state
  FROM range(first, last, step);
CREATE TABLE source AS FROM events(0, 100000000, 1, 0);
CREATE TABLE news AS FROM events(98000000, 100000000, 4, 1) UNION ALL FROM events(100000000, 100500000, 1, 1);

.timer on
CREATE TABLE plain AS FROM source;
MERGE INTO plain USING news USING (id) WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT;
CREATE TABLE hashed DISTRIBUTED BY (id) AS FROM source;
MERGE INTO hashed USING news USING (id) WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT;
