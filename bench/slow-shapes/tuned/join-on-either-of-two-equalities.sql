SELECT count(*), sum(ids)
FROM (
  SELECT s.id + m.id AS ids FROM signups s JOIN members m ON s.phone = m.phone
  UNION ALL
  SELECT s.id + m.id FROM signups s JOIN members m ON s.card = m.card AND s.phone IS DISTINCT FROM m.phone
);
