SELECT country, sum(n), sum(cents)
FROM views JOIN (SELECT page, count(*) AS n, sum(cents) AS cents FROM adverts GROUP BY page) USING (page)
GROUP BY country
ORDER BY country;
