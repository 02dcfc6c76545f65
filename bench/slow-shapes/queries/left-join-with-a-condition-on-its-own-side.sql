-- A left join's condition on the left table alone should be tested once a row, not once a pair.
SELECT count(*), sum(id), sum(hours) FROM tickets t LEFT JOIN shifts s ON t.branch = s.branch AND t.urgent;
