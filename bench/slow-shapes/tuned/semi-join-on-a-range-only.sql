SELECT count(*), sum(address) FROM requests ASOF JOIN blocks ON address >= low WHERE address <= high;
