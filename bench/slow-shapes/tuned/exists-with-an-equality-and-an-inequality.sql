SELECT count(*), sum(bid) FROM bids JOIN (SELECT lot, max(ask) AS top FROM asks GROUP BY lot) USING (lot) WHERE top > bid;
