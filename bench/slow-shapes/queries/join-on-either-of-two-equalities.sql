-- A join on one equality OR another should cost about as much as two hash joins.
SELECT count(*), sum(s.id + m.id) FROM signups s JOIN members m ON s.phone = m.phone OR s.card = m.card;
