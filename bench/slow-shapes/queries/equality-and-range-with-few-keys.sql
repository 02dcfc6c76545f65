-- A join on an equality and a range, with few keys and many intervals for each, should not test all of a key's pairs.
SELECT count(*), sum(crew) FROM faults f JOIN sections s ON f.line = s.line AND f.spot BETWEEN s.low AND s.high;
