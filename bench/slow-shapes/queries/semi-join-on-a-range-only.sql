-- A semi join whose only condition is a range should not test every pair of rows.
SELECT count(*), sum(address) FROM requests SEMI JOIN blocks ON address BETWEEN low AND high;
