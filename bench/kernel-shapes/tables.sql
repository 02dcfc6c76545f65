-- The tables of kernel-shapes: keys and payloads that are not one integer. A runner writes each SELECT as Parquet.
-- {scale} multiplies the row counts; 1 is the benchmark's size.

-- table: devices
SELECT (hash(i) >> 1)::BIGINT AS id,
       md5(i::VARCHAR)::UUID AS uuid,
       (i % 2000)::INTEGER AS site, (i // 2000)::INTEGER AS slot, DATE '2020-01-01' + (i % 1461)::INTEGER AS installed,
       'https://devices.example.com/fleet/' || i % 2000 || '/units/' || md5(i::VARCHAR) AS url,
       (hash(i, 1) % 1000)::INTEGER AS threshold,
       (hash(i, 2) % 100)::INTEGER AS model,
       (hash(i, 3) % 100000 / 100)::DECIMAL(12, 2) AS price,
       hash(i, 4) % 180000 / 1000 AS latitude, hash(i, 5) % 360000 / 1000 AS longitude,
       'owner ' || hash(i, 6) % 500000 AS owner, 'firmware-' || hash(i, 7) % 300 AS firmware
FROM range((2000000 * {scale})::BIGINT) t(i);

-- table: readings
SELECT (hash(k) >> 1)::BIGINT AS device_id,
       md5(k::VARCHAR)::UUID AS uuid,
       (k % 2000)::INTEGER AS site, (k // 2000)::INTEGER AS slot, DATE '2020-01-01' + (k % 1461)::INTEGER AS installed,
       'https://devices.example.com/fleet/' || k % 2000 || '/units/' || md5(k::VARCHAR) AS url,
       (hash(i, 9) % 1000)::INTEGER AS level,
       (hash(i, 10) % 4)::INTEGER AS channel
FROM (SELECT i, (hash(i, 8) % (2200000 * {scale})::UBIGINT)::BIGINT AS k FROM range((12000000 * {scale})::BIGINT) t(i));
