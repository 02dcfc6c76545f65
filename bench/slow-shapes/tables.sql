-- The tables of slow-shapes. A runner writes each SELECT as Parquet, in 8 files. They have one size.

-- table: faults
SELECT i % 10 AS line, i * 7919 % 3000017 AS spot FROM range(150000) t(i);

-- table: sections
SELECT i % 10 AS line, i // 10 * 1000 AS low, low + 700 AS high, i % 17 AS crew FROM range(30000) t(i);

-- table: bids
SELECT i % 100 AS lot, i * 7919 % 1000003 AS bid FROM range(150000) t(i);

-- table: asks
SELECT i % 100 AS lot, i * 613 % 200003 AS ask FROM range(150000) t(i);

-- table: signups
SELECT i AS id, i * 7 % 50021 AS phone, i * 11 % 60013 AS card FROM range(30000) t(i);

-- table: members
SELECT i AS id, i * 13 % 50021 AS phone, i * 17 % 60013 AS card FROM range(20000) t(i);

-- table: pings
SELECT (i * 7919 % 20000)::INTEGER AS device, i * 48271 % 2147483647 AS seen, (i % 1000)::INTEGER AS level
FROM range(8000000) t(i);

-- table: tickets
SELECT i AS id, i % 200 AS branch, i % 1009 = 0 AS urgent FROM range(700000) t(i);

-- table: shifts
SELECT i % 200 AS branch, i % 13 AS hours FROM range(200000) t(i);

-- table: views
SELECT i % 500 AS page, i % 20 AS country FROM range(350000) t(i);

-- table: adverts
SELECT i % 500 AS page, i % 97 AS cents FROM range(350000) t(i);

-- table: picks
SELECT i // 4 AS basket, i * 7919 % 100003 AS added, i % 1000 AS item FROM range(2000000) t(i);

-- table: requests
SELECT i * 7919 % 10000019 AS address FROM range(100000) t(i);

-- table: blocks
SELECT i * 1000 AS low, i * 1000 + 200 + i % 100 AS high FROM range(10000) t(i);

-- table: parcels
SELECT (10000000 + i) || '-parcel-on-its-way' AS code, (i % 1000)::INTEGER AS grams FROM range(20000000) t(i);

-- table: listings
SELECT i AS id, i * 48271 % 1000003 AS score, COLUMNS('.*_text') || i, i * 19 AS area, i / 7 AS rent
FROM range(700000) t(i),
     (SELECT repeat('bright flat ', 70) AS title_text, repeat('long road ', 70) AS street_text,
             repeat('photos/', 100) AS path_text, repeat('near the park ', 60) AS remark_text,
             repeat('garden ', 100) AS tag_text, repeat('no pets ', 100) AS terms_text);
