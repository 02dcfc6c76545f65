-- Sums over a many-to-many join should cost about as much as grouping each side first.
SELECT country, count(*), sum(cents) FROM views JOIN adverts USING (page) GROUP BY country ORDER BY country;
