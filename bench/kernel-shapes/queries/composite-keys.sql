-- A join on two integers and a date.
SELECT count(*), sum(r.level + d.threshold) FROM readings r JOIN devices d USING (site, slot, installed);
