SELECT count(*), sum(grams) FROM parcels WHERE code >= '12345' AND code < '12346';
