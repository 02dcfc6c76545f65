SELECT count(*), sum(items[1] % 1000), sum(items[-1] % 1000)
FROM (SELECT list_sort(list(added * 1000 + item)) AS items FROM picks GROUP BY basket);
