CREATE TABLE few AS SELECT i::INTEGER AS id FROM range(4) t(i)

SELECT repeat([id, id, id, id], 4611686018427387905) FROM few
=> error: too large

SELECT list_resize([id], 9223372036854775808) FROM few
=> error: too large

SELECT list_zip([id::VARIANT], []::VARIANT[]), list_where([]::VARIANT[], [true]) FROM few WHERE id = 2
=> [(2, NULL)] | [NULL]

SELECT len(list_where([id, NULL], list_transform(range(50000), lambda n: true))) FROM few WHERE id = 2
=> 50000

-- A field with no name.
SELECT pair[2].size FROM (SELECT unnest([(id, {'size': id * 2})]) AS pair FROM few) WHERE pair[2] IS NOT NULL AND pair[1] = 3
=> 6

-- An element far into a variant's array.
SELECT variant_extract((CASE WHEN id < 2 THEN range(id * 400)::VARIANT WHEN id = 2 THEN '[1]'::VARIANT END), 333::UINTEGER) FROM few
=> NULL
=> 332
=> NULL
=> NULL

CREATE TEMP TABLE tagged AS SELECT id, [{'tag': (id * 11)::VARIANT}] AS tags, MAP {'tag': id::VARIANT} AS named FROM few

SELECT tags::VARIANT, named::VARIANT, tags::JSON FROM tagged WHERE id % 2 = 1
=> [{'tag': 11}] | [{'key': tag, 'value': 1}] | [{"tag":11}]
=> [{'tag': 33}] | [{'key': tag, 'value': 3}] | [{"tag":33}]

SELECT ['7', 'seven']::VARIANT::INTEGER[2]
=> error: Conversion

SELECT json_keys('[{"a": 1}, {"b": 2, "c": ' || id || '}]', '$[*]') FROM few WHERE id < 2
=> [[a], [b, c]]
=> [[a], [b, c]]

SELECT json_object(nullif(id, 2)::VARCHAR, id) FROM few
=> error: cannot be NULL

SELECT 'LINESTRING(3e30 0.3, 2e-110 1e-11)'::GEOMETRY::VARCHAR, st_astext('POINT(3e-10 0.3)'::GEOMETRY)
=> LINESTRING (3e+30 0.3, 2e-110 1e-11) | POINT (3e-10 0.3)

-- A NULL or empty geometry lies in no box.
CREATE TEMP TABLE places AS SELECT (['POINT(1 1)', 'POINT(2 2)', 'POINT EMPTY', NULL])[id + 1]::GEOMETRY AS place FROM few

SELECT count(*) FROM places WHERE place && 'POLYGON((0 0, 0 9, 9 9, 9 0, 0 0))'::GEOMETRY
=> 2

SELECT json_deserialize_sql(replace(json_serialize_sql('SELECT 1'), '"select_list":[', '"select_list":[null,')::JSON)
=> error: Error parsing json

-- Two bounds on a list.
SELECT max(l) FROM (SELECT [id] AS l FROM few ORDER BY id LIMIT 3) WHERE l > [0] AND l <= [5]
=> [2]

CREATE TABLE paths AS SELECT [id, 1] AS steps FROM few

SELECT count(*) FROM paths a JOIN paths b USING (steps) WHERE a.steps BETWEEN [1] AND [3]
=> 2

-- A subquery that compares one outer value twice.
SELECT l.id, (SELECT count(*) FROM few r WHERE l.k = [r.id % 2] AND l.k IS NOT DISTINCT FROM [r.id % 2]) FROM (SELECT id, [id] AS k FROM few) l WHERE id = 1
=> 1 | 2

SELECT count(*) FROM few x JOIN (FROM (SELECT id, [id] AS k FROM few) l WHERE l.id >= (SELECT count(*) FROM (SELECT [id % 2] AS k FROM few) r WHERE l.k = r.k AND l.k IS NOT DISTINCT FROM r.k)) y USING (id)
=> 2
