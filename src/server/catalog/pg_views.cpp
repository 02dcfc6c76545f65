#include <algorithm>
#include <array>
#include <format>

#include "duck/sql_text.h"
#include "server/catalog/pg_definitions.h"
#include "server/values/pg_types.h"

namespace merganser::server {
namespace {

struct PgView {
  std::string_view name;
  std::string_view sql;
};

// A UINTEGER is sent as an OID, an ENUM as "char", and a UTINYINT[] as int2vector. The views named merganser_… are the
// others' common parts.
constexpr auto kPgViews = std::to_array<PgView>({
    {"merganser_relations", R"sql(
        SELECT oid::UINTEGER AS oid, name AS relname, schema_oid::UINTEGER AS relnamespace,
            if(temporary, 'pg_temp_1', schema_name) AS schema_name, kind, temporary, column_count, index_count, check_count, comment, query,
            temporary OR list_contains(current_schemas(true), schema_name) AS is_visible
        FROM (SELECT table_oid AS oid, table_name AS name, 'r' AS kind, index_count, check_constraint_count AS check_count,
                  NULL AS query, database_name, schema_name, schema_oid, temporary, column_count, comment FROM duckdb_tables()
              UNION ALL
              SELECT view_oid, view_name, 'v', 0, 0, regexp_replace(sql, '(?s)^.*? AS ', ''), database_name, schema_name,
                  schema_oid, temporary, column_count, comment FROM duckdb_views() WHERE NOT internal)
        WHERE database_name IN (current_database(), 'temp'))sql"},
    {"merganser_constraints", R"sql(
        SELECT ((hash(table_oid, constraint_index) >> 34) + (1 << 30))::UINTEGER AS oid, table_oid::UINTEGER AS relation,
            schema_oid::UINTEGER AS namespace, schema_name, table_name, lower(constraint_type[1]) AS kind, expression,
            constraint_column_names AS column_names,
            list_transform(constraint_column_indexes, lambda i: i + 1)::SMALLINT[] AS places,
            table_name || CASE kind WHEN 'p' THEN '_pkey'
                ELSE '_' || array_to_string(column_names, '_') || if(kind = 'u', '_key', '_check') END AS name,
            '(' || array_to_string(list_transform(column_names, lambda c:
                if(regexp_full_match(c, '[a-z_][a-z0-9_]*'), c, '"' || replace(c, '"', '""') || '"')), ', ') || ')' AS listed,
            constraint_type || ' ' || if(kind = 'c', '(' || expression || ')', listed) AS definition,
            format('CREATE UNIQUE INDEX {} ON {}.{} USING btree {}', name, schema_name, table_name, listed) AS index_definition
        FROM duckdb_constraints()
        WHERE constraint_type IN ('PRIMARY KEY', 'UNIQUE', 'CHECK') AND database_name IN (current_database(), 'temp'))sql"},
    {"merganser_columns", R"sql(
        FROM duckdb_columns() WHERE database_name IN (current_database(), 'temp') AND NOT internal)sql"},
    {"pg_namespace", R"sql(
        SELECT oid::UINTEGER AS oid, nspname, 10::UINTEGER AS nspowner, NULL::VARCHAR[] AS nspacl
        FROM (SELECT oid, if(database_name = 'temp', 'pg_temp_1', schema_name) AS nspname FROM duckdb_schemas()
              WHERE database_name IN (current_database(), 'temp') AND schema_name NOT IN ('pg_catalog', 'information_schema')
              UNION ALL VALUES (11, 'pg_catalog'), (12, 'information_schema')))sql"},
    {"pg_class", R"sql(
        SELECT oid, relname, relnamespace, 0::UINTEGER AS reltype, reltype AS reloftype, 10::UINTEGER AS relowner,
            CASE kind WHEN 'r' THEN 2 WHEN 'i' THEN 403 ELSE 0 END::UINTEGER AS relam, oid AS relfilenode, reltype AS reltablespace,
            0 AS relpages, -1::FLOAT AS reltuples, 0 AS relallvisible, reltype AS reltoastrelid, index_count > 0 AS relhasindex,
            false AS relisshared, if(temporary, 't', 'p') AS relpersistence, kind AS relkind, column_count::SMALLINT AS relnatts,
            check_count::SMALLINT AS relchecks, false AS relhasrules, false AS relhastriggers, false AS relhassubclass,
            false AS relrowsecurity, false AS relforcerowsecurity, true AS relispopulated, 'd' AS relreplident,
            false AS relispartition, NULL::VARCHAR[] AS relacl, NULL::VARCHAR[] AS reloptions, NULL::VARCHAR AS relpartbound
        FROM (SELECT oid, relname, relnamespace, kind, index_count, temporary, column_count, check_count FROM pg_catalog.merganser_relations
              UNION ALL
              SELECT oid, name, namespace, 'i', 0, false, len(places), 0 FROM pg_catalog.merganser_constraints WHERE kind <> 'c'))sql"},
    {"pg_attribute", R"sql(
        SELECT table_oid::UINTEGER AS attrelid, column_name AS attname, t.oid AS atttypid, -1 AS attstattarget, typlen AS attlen,
            column_index::SMALLINT AS attnum, (typelem <> 0)::INTEGER AS attndims, modifier AS atttypmod, typbyval AS attbyval,
            'p' AS attstorage, '' AS attcompression, NOT is_nullable AS attnotnull, column_default IS NOT NULL AS atthasdef,
            false AS atthasmissing, '' AS attidentity, '' AS attgenerated, false AS attisdropped, true AS attislocal,
            0 AS attinhcount, 0::UINTEGER AS attcollation, NULL::VARCHAR[] AS attacl, NULL::VARCHAR[] AS attoptions,
            NULL::VARCHAR[] AS attfdwoptions
        FROM (SELECT *, merganser_type_oid(data_type) AS type_oid, merganser_type_modifier(data_type) AS modifier
              FROM pg_catalog.merganser_columns) JOIN pg_catalog.pg_type t ON t.oid = type_oid)sql"},
    {"pg_attrdef", R"sql(
        SELECT (hash(table_oid, column_index) >> 33)::UINTEGER AS oid, table_oid::UINTEGER AS adrelid,
            column_index::SMALLINT AS adnum, column_default AS adbin
        FROM pg_catalog.merganser_columns WHERE column_default IS NOT NULL)sql"},
    {"pg_description", R"sql(
        SELECT id::UINTEGER AS objoid, 1259::UINTEGER AS classoid, place AS objsubid, comment AS description
        FROM (SELECT oid AS id, 0 AS place, comment FROM pg_catalog.merganser_relations
              UNION ALL SELECT table_oid, column_index, comment FROM pg_catalog.merganser_columns)
        WHERE comment IS NOT NULL)sql"},
    {"pg_constraint", R"sql(
        SELECT oid, name AS conname, namespace AS connamespace, kind AS contype, false AS condeferrable, false AS condeferred,
            true AS convalidated, relation AS conrelid, 0::UINTEGER AS contypid, if(kind = 'c', contypid, oid) AS conindid,
            contypid AS conparentid, contypid AS confrelid, ' ' AS confupdtype, ' ' AS confdeltype, ' ' AS confmatchtype,
            true AS conislocal, 0 AS coninhcount, false AS connoinherit, places AS conkey, NULL::SMALLINT[] AS confkey,
            expression AS conbin
        FROM pg_catalog.merganser_constraints)sql"},
    {"pg_index", R"sql(
        SELECT oid AS indexrelid, relation AS indrelid, len(places)::SMALLINT AS indnatts, indnatts AS indnkeyatts,
            true AS indisunique, kind = 'p' AS indisprimary, false AS indisexclusion, true AS indimmediate,
            false AS indisclustered, true AS indisvalid, true AS indisready, true AS indislive, false AS indisreplident,
            places AS indkey, list_transform(places, lambda p: 0)::UINTEGER[] AS indcollation,
            indcollation AS indclass, indcollation::UTINYINT[] AS indoption, NULL::VARCHAR AS indexprs,
            NULL::VARCHAR AS indpred
        FROM pg_catalog.merganser_constraints WHERE kind <> 'c')sql"},
    {"pg_type", R"sql(
        SELECT oid, typname, 11::UINTEGER AS typnamespace, 10::UINTEGER AS typowner, typlen::SMALLINT AS typlen,
            typlen BETWEEN 1 AND 8 AS typbyval, 'b'::ENUM('b') AS typtype, typcategory, true AS typisdefined,
            ','::ENUM(',') AS typdelim, 0::UINTEGER AS typrelid, typelem::UINTEGER AS typelem, typarray::UINTEGER AS typarray,
            prefix || 'in' AS typinput, prefix || 'out' AS typoutput, prefix || 'recv' AS typreceive, prefix || 'send' AS typsend,
            'p' AS typstorage, false AS typnotnull, typrelid AS typbasetype, -1 AS typtypmod, 0 AS typndims,
            typrelid AS typcollation, NULL::VARCHAR AS typdefault, NULL::VARCHAR[] AS typacl
        FROM pg_catalog.merganser_types)sql"},
    {"pg_tables", R"sql(
        SELECT schema_name AS schemaname, relname AS tablename, merganser_user() AS tableowner, NULL::VARCHAR AS tablespace,
            index_count > 0 AS hasindexes, false AS hasrules, false AS hastriggers, false AS rowsecurity
        FROM pg_catalog.merganser_relations WHERE kind = 'r')sql"},
    {"pg_views", R"sql(
        SELECT schema_name AS schemaname, relname AS viewname, merganser_user() AS viewowner, query AS definition
        FROM pg_catalog.merganser_relations WHERE kind = 'v')sql"},
    {"pg_database", R"sql(
        SELECT (row_number() OVER (ORDER BY datname))::UINTEGER AS oid, datname, 10::UINTEGER AS datdba, 6 AS encoding,
            'C' AS datcollate, 'C' AS datctype, false AS datistemplate, true AS datallowconn, -1 AS datconnlimit,
            0::UINTEGER AS dattablespace, NULL::VARCHAR[] AS datacl
        FROM (SELECT merganser_database() AS datname UNION SELECT current_database()))sql"},
    {"pg_roles", R"sql(
        SELECT 10::UINTEGER AS oid, merganser_user() AS rolname, current_setting('is_superuser') = 'on' AS rolsuper,
            true AS rolinherit, false AS rolcreaterole, false AS rolcreatedb, true AS rolcanlogin, false AS rolreplication,
            -1 AS rolconnlimit, NULL::TIMESTAMPTZ AS rolvaliduntil, false AS rolbypassrls)sql"},
    {"pg_user",
     "SELECT rolname AS usename, oid AS usesysid, false AS usecreatedb, rolsuper AS usesuper FROM pg_catalog.pg_roles"},
    {"pg_am",
     "SELECT oid::UINTEGER AS oid, amname, amtype FROM (VALUES (2, 'heap', 't'), (403, 'btree', 'i')) t(oid, amname, "
     "amtype)"},
    {"pg_get_keywords", "SELECT keyword_name AS word, upper(keyword_category[1]) AS catcode FROM duckdb_keywords()"},
    {"pg_settings", R"sql(
        SELECT name, value AS setting, NULL::VARCHAR AS unit, description AS short_desc, lower(input_type) AS vartype
        FROM duckdb_settings())sql"},
});

// Merganser has none of these things. A column is an OID, unless its type follows a colon.
constexpr auto kEmptyPgViews = std::to_array<PgView>({
    {"pg_auth_members", "roleid member grantor admin_option:BOOL"},
    {"pg_collation", "oid collname:TEXT collnamespace collowner collencoding:INT"},
    {"pg_cursors", "name:TEXT statement:TEXT"},
    {"pg_depend", "classid objid objsubid:INT refclassid refobjid refobjsubid:INT deptype:TEXT"},
    {"pg_enum", "oid enumtypid enumsortorder:FLOAT enumlabel:TEXT"},
    {"pg_extension", "oid extname:TEXT extowner extnamespace extversion:TEXT"},
    {"pg_foreign_server", "oid srvname:TEXT srvowner srvfdw"},
    {"pg_foreign_table", "ftrelid ftserver ftoptions:TEXT[]"},
    {"pg_inherits", "inhrelid inhparent inhseqno:INT inhdetachpending:BOOL"},
    {"pg_language", "oid lanname:TEXT"},
    {"pg_matviews", "schemaname:TEXT matviewname:TEXT matviewowner:TEXT ispopulated:BOOL definition:TEXT"},
    {"pg_opclass", "oid opcmethod opcname:TEXT opcnamespace opcdefault:BOOL"},
    {"pg_partitioned_table", "partrelid partstrat:TEXT partnatts:SMALLINT"},
    {"pg_policy",
     "oid polname:TEXT polrelid polcmd:TEXT polpermissive:BOOL polroles:UINTEGER[] polqual:TEXT polwithcheck:TEXT"},
    {"pg_proc",
     "oid proname:TEXT pronamespace proowner prolang prokind:TEXT prorettype proretset:BOOL proargtypes:UINTEGER[] "
     "proallargtypes:UINTEGER[] proargmodes:TEXT[] proargnames:TEXT[] prosrc:TEXT"},
    {"pg_publication", "oid pubname:TEXT puballtables:BOOL"},
    {"pg_publication_rel", "oid prpubid prrelid"},
    {"pg_range", "rngtypid rngsubtype rngmultitypid"},
    {"pg_rewrite", "oid rulename:TEXT ev_class ev_type:TEXT ev_enabled:TEXT"},
    {"pg_shdescription", "objoid classoid description:TEXT"},
    {"pg_statistic_ext", "oid stxrelid stxname:TEXT stxnamespace stxstattarget:INT stxkind:TEXT[]"},
    {"pg_trigger", "oid tgrelid tgparentid tgname:TEXT tgenabled:TEXT tgisinternal:BOOL tgconstraint"},
});

std::string empty_view(std::string_view columns) {
  std::vector<std::string> nulls;
  for (const std::string& column : duckdb::StringUtil::Split(std::string(columns), ' ')) {
    const std::size_t colon = column.find(':');
    nulls.push_back(std::format("NULL::{} AS {}", colon == std::string::npos ? "UINTEGER" : column.substr(colon + 1),
                                quote_name(column.substr(0, colon))));
  }
  return std::format("SELECT {} WHERE false", join(nulls));
}

std::string types_view() {
  std::vector<std::string> rows;
  for (const PgScalar& type : pg_scalars()) {
    const auto oid = static_cast<Oid>(type.id);
    rows.push_back(std::format("({}::UINTEGER, '{}', '{}', '{}', {}, '{}', 0, {})", oid, type.name, type.sql_name,
                               type.function_prefix, type.bytes, type.category, type.array_oid));
    rows.push_back(std::format("({}::UINTEGER, '_{}', '{}[]', 'array_', -1, 'A', {}, 0)", type.array_oid, type.name,
                               type.sql_name, oid));
  }
  return std::format("FROM (VALUES {}) t(oid, typname, sql_name, prefix, typlen, typcategory, typelem, typarray)",
                     join(rows));
}

}  // namespace

std::optional<std::string> pg_view(std::string_view name) {
  if (const auto* view = std::ranges::find(kPgViews, name, &PgView::name); view != kPgViews.end()) {
    return std::string(view->sql);
  }
  if (const auto* view = std::ranges::find(kEmptyPgViews, name, &PgView::name); view != kEmptyPgViews.end()) {
    return empty_view(view->sql);
  }
  return name == "merganser_types" ? std::optional(types_view()) : std::nullopt;
}

std::vector<std::string> pg_view_names() {
  std::vector<std::string> names{"merganser_types"};
  const auto name_of = [](const PgView& view) { return std::string(view.name); };
  std::ranges::transform(kPgViews, std::back_inserter(names), name_of);
  std::ranges::transform(kEmptyPgViews, std::back_inserter(names), name_of);
  return names;
}

}  // namespace merganser::server
