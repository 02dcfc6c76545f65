SELECT count(*), sum(id), sum(hours) FROM tickets t LEFT JOIN shifts s ON CASE WHEN t.urgent THEN t.branch END = s.branch;
