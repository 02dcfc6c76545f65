-- A join on 128-bit keys.
SELECT count(*), sum(r.level + d.threshold) FROM readings r JOIN devices d USING (uuid);
