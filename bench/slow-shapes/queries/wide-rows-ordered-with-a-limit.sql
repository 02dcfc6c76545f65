-- The top few rows of a wide table should not decode every column of every row on several segments.
SELECT * FROM listings ORDER BY score DESC LIMIT 3;
