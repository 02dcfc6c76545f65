SELECT count(*), sum(crew) FROM faults f ASOF JOIN sections s ON f.line = s.line AND f.spot >= s.low WHERE f.spot <= s.high;
