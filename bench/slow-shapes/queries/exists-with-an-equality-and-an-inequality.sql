-- EXISTS with an equality and one inequality should cost about as much as comparing with each key's maximum.
SELECT count(*), sum(bid) FROM bids b WHERE EXISTS (SELECT 1 FROM asks a WHERE a.lot = b.lot AND a.ask > b.bid);
