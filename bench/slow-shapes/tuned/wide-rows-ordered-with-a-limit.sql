SELECT * FROM listings WHERE id IN (SELECT id FROM listings ORDER BY score DESC LIMIT 3) ORDER BY score DESC;
