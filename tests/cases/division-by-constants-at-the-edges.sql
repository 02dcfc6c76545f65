-- Dividing by a constant gives the same for small numbers, which are multiplied instead, as for all others.
-- table: a
SELECT CASE WHEN i % 50 > 0 THEN [i, 2147483647 - i, 2147483647 - i * 99991, i - 9000, 2147483648 + i][1 + i // 2500] END AS n
FROM range(12500) t(i);
-- query
SELECT n, n % 1, n // 1, n % 7, n // 7, n % 1024, n // 1073741825, n % 2147483647, n // 2147483647, n % 2147483648,
       n % -3, n // 0, TRY_CAST(n AS INTEGER) % 100003, TRY_CAST(n AS INTEGER) // 10
FROM a;
