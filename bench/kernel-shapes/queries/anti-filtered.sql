-- An anti join whose build side is filtered.
SELECT count(*), sum(level) FROM readings r
WHERE NOT EXISTS (SELECT 1 FROM devices d WHERE d.id = r.device_id AND d.model < 50);
