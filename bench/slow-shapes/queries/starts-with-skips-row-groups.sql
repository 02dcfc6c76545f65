-- starts_with() on a sorted text column should skip row groups, as the same range does.
SELECT count(*), sum(grams) FROM parcels WHERE starts_with(code, '12345');
