-- A join with a further condition, which carries seven columns of its build side.
SELECT count(*), sum(d.model), sum(d.price), max(d.latitude), max(d.longitude), max(d.owner), max(d.firmware),
       min(d.installed)
FROM readings r JOIN devices d ON r.device_id = d.id AND r.level > d.threshold;
