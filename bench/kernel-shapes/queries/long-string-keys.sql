-- A join on addresses of about 77 bytes, which share their first 34.
SELECT count(*), sum(r.level + d.threshold) FROM readings r JOIN devices d USING (url);
