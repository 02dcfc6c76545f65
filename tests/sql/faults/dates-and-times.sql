SET TimeZone = 'UTC+10'

SELECT TIMESTAMPTZ '2024-06-01 00:00:00+00' + to_hours(range) FROM range(1)
=> 2024-06-01 10:00:00+10

SET TimeZone = 'UTC-00:30'

SELECT TIMESTAMPTZ '2024-06-01 01:00:00+00'
=> 2024-06-01 00:30:00-00:30

SET TimeZone = 'UTC'

CREATE TABLE stamps AS FROM (VALUES (1, '2024-02-01 08:00 Asia/Seoul'), (2, '2024-02-01 08:00')) v(id, text)

-- A row with no zone does not take that of the row before it.
SELECT id, strptime(text, ['%Y-%m-%d %H:%M %Z', '%Y-%m-%d %H:%M']) FROM stamps
=> 1 | 2024-01-31 23:00:00+00
=> 2 | 2024-02-01 08:00:00+00

-- An empty range does not empty those after it.
SELECT count(*) FROM range(12) t(i), generate_series(TIMESTAMP '2024-01-03', TIMESTAMP '2024-01-01' + to_days((i % 4 + i // 4)::INTEGER), INTERVAL 1 DAY)
=> 19

SELECT count(*) FROM range(TIMESTAMP '2024-01-01', TIMESTAMP '2024-01-08', INTERVAL 1 MINUTE)
=> 10080

SELECT date_diff('week', DATE '-5000000-01-01', DATE '5000000-01-01' + id) FROM stamps WHERE id = 1
=> 521775000

SELECT date_diff('microsecond', DATE '-200000-01-01', DATE '200000-01-01')
=> error: Overflow

SELECT TRY_CAST('90' AS INTERVAL), TRY_CAST('3000000000 days' AS INTERVAL), TRY_CAST('1 day 5' AS INTERVAL), '1 day 02:00'::INTERVAL
=> 00:01:30 | NULL | NULL | 1 day 02:00:00

SELECT '-2147483648 days ago'::INTERVAL
=> error: out of range

SELECT TIMESTAMP_NS '1960-03-04 23:59:59.9999995'::TIME_NS
=> 23:59:59.9999995

SELECT TRY_CAST('30:00:00+01' AS TIMETZ), TRY_CAST('24:00:00+01' AS TIMETZ)
=> NULL | 24:00:00+01

SET TimeZone = NULL
=> error: cannot be NULL

SET threads = NULL
=> error: cannot be NULL
