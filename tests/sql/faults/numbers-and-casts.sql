CREATE TABLE notes AS FROM (VALUES (1, 'skip'), (2, '20'), (3, 'skip'), (4, '40')) v(id, body)

-- TRY on only some of the rows.
SELECT id, CASE WHEN id % 2 = 0 THEN TRY(body::INTEGER) END, coalesce(nullif(id % 2, 0), TRY(id * 100)) FROM notes
=> 1 | NULL | 1
=> 2 | 20 | 200
=> 3 | NULL | 1
=> 4 | 40 | 400

SELECT sum(id) FROM notes WHERE id = 1 OR TRY(id * 2) = 8
=> 5

SELECT sum(TRY(body::INTEGER)), count(TRY(now() - to_days(id))) FROM notes
=> 60 | 4

-- Text that a filter has ruled out is not parsed.
SELECT sum(n) FROM (SELECT json_array_length(doc) AS n FROM (SELECT ['[1, 2]', '{oops'][1 + i % 2] AS doc FROM range(5000) t(i)) WHERE doc[1] = '[')
=> 5000

SELECT (9.5 + id / 10)::DECIMAL(5, 4)::DECIMAL(3, 2), TRY_CAST((9.993 + id / 1000)::DECIMAL(30, 4) AS DECIMAL(3, 2)) FROM notes WHERE id < 3
=> 9.60 | 9.99
=> 9.70 | NULL

SELECT 9.996::DECIMAL(3, 2)
=> error: out of range

SELECT ('1' || repeat('0', 40))::BIGNUM - ('1' || repeat('0', 40 + id - 1))::BIGNUM FROM notes WHERE id = 1
=> 0

SELECT sum(i::BIGNUM) OVER (ORDER BY i ROWS 40 PRECEDING) FROM range(100) t(i) ORDER BY i DESC LIMIT 2
=> 3239
=> 3198

SELECT '0.75'::BIGNUM, TRY_CAST('-.5' AS BIGNUM), TRY_CAST('.' AS BIGNUM), TRY_CAST(body AS BIGNUM) FROM notes WHERE id < 3
=> 0 | 0 | NULL | NULL
=> 0 | 0 | NULL | 20

SELECT factorial(id - 2) FROM notes
=> error: negative

SELECT is_histogram_other_bin(nullif(id, 1)) FROM notes WHERE id < 3
=> NULL
=> false

SELECT arg_max_nulls_last(id, ([2, 'nan'::DOUBLE, NULL, 5])[id], 4) FROM notes
=> [2, 4, 1, 3]
