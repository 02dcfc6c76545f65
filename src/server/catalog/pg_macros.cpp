#include <algorithm>
#include <array>

#include "server/catalog/pg_definitions.h"

namespace merganser::server {
namespace {

struct PgMacro {
  std::string_view name;
  std::string_view definition;
};

// A subquery's own columns start with an underscore, so that they hide no column that an argument names.
constexpr auto kPgMacros = std::to_array<PgMacro>({
    {"current_user", "() AS merganser_user()"},
    {"current_role", "() AS merganser_user()"},
    {"session_user", "() AS merganser_user()"},
    {"user", "() AS merganser_user()"},
    {"pg_get_userbyid", "(id) AS merganser_user()"},
    {"pg_encoding_to_char", "(id) AS 'UTF8'"},
    {"pg_is_in_recovery", "() AS false"},
    {"pg_advisory_unlock_all", "() AS NULL::VARCHAR"},
    {"pg_relation_is_publishable", "(id) AS false"},
    {"pg_get_serial_sequence", "(relation, attribute) AS NULL::VARCHAR"},
    {"pg_partition_ancestors", "(id) AS NULL::UINTEGER"},
    {"pg_get_function_result", "(id) AS NULL::VARCHAR"},
    {"pg_get_function_arguments", "(id) AS NULL::VARCHAR"},
    {"pg_function_is_visible", "(id) AS true"},
    {"pg_get_partkeydef", "(id) AS NULL::VARCHAR"},
    {"pg_get_statisticsobjdef_columns", "(id) AS NULL::VARCHAR"},
    {"pg_get_triggerdef", "(id, pretty := false) AS NULL::VARCHAR"},
    {"pg_get_ruledef", "(id, pretty := false) AS NULL::VARCHAR"},
    {"pg_tablespace_location", "(id) AS ''"},
    {"pg_table_size", "(id) AS NULL::BIGINT"},
    {"pg_relation_size", "(id) AS NULL::BIGINT"},
    {"pg_total_relation_size", "(id) AS NULL::BIGINT"},
    {"pg_get_expr", "(expression, relation, pretty := false) AS expression::VARCHAR"},
    {"array_upper", "(items, dimension) AS nullif(len(items), 0)"},
    {"array_lower", "(items, dimension) AS CASE WHEN len(items) > 0 THEN 1 END"},
    {"_pg_expandarray",
     "(items) AS unnest(list_transform(items::SMALLINT[], lambda _item, _place: {x: _item, n: _place}))"},
    {"quote_ident", R"sql((name) AS CASE WHEN regexp_full_match(name, '[a-z_][a-z0-9_]*') AND name NOT IN
        (SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category = 'reserved') THEN name
        ELSE '"' || replace(name, '"', '""') || '"' END)sql"},
    {"format_type", R"sql((id, modifier) AS (
        SELECT replace(_name, 'numeric', CASE WHEN modifier > 0
            THEN format('numeric({},{})', (modifier - 4) >> 16, (modifier - 4) & 65535) ELSE 'numeric' END)
        FROM (SELECT oid, sql_name FROM pg_catalog.merganser_types) _(_id, _name) WHERE _id = id))sql"},
    {"to_regtype",
     R"sql((name) AS (SELECT _id FROM (SELECT oid, [typname, sql_name] FROM pg_catalog.merganser_types) _(_id, _names)
        WHERE list_contains(_names, replace(lower(name), 'pg_catalog.', ''))))sql"},
    {"to_regclass", R"sql((name) AS coalesce(TRY_CAST(name AS UINTEGER),
        CASE replace(name, 'pg_catalog.', '') WHEN 'pg_class' THEN 1259 WHEN 'pg_type' THEN 1247 WHEN 'pg_proc' THEN 1255
            WHEN 'pg_constraint' THEN 2606 WHEN 'pg_namespace' THEN 2615 END::UINTEGER,
        (SELECT max(_id) FROM (SELECT oid, lower(relname), lower(schema_name), is_visible FROM pg_catalog.merganser_relations)
            _(_id, _name, _schema, _is_visible)
         WHERE lower(replace(name, '"', '')) IN (_schema || '.' || _name, CASE WHEN _is_visible THEN _name END))))sql"},
    {"to_regnamespace",
     R"sql((name) AS (SELECT _id FROM (SELECT oid, nspname FROM pg_catalog.pg_namespace) _(_id, _name)
        WHERE _name = replace(name, '"', '')))sql"},
    {"to_regproc", "(name) AS replace(name, 'pg_catalog.', '')"},
    {"name_of_regproc", "(name) AS name"},
    {"name_of_regtype", "(id) AS format_type(id, -1)"},
    {"name_of_regclass",
     R"sql((id) AS (SELECT _name FROM (SELECT oid, CASE WHEN is_visible THEN '' ELSE schema_name || '.' END || relname
        FROM pg_catalog.merganser_relations) _(_id, _name) WHERE _id = id))sql"},
    {"name_of_regnamespace",
     "(id) AS (SELECT _name FROM (SELECT oid, nspname FROM pg_catalog.pg_namespace) _(_id, _name) WHERE _id = id)"},
    {"pg_table_is_visible",
     "(id) AS id IN (SELECT oid FROM pg_catalog.merganser_relations WHERE is_visible "
     "UNION ALL SELECT oid FROM pg_catalog.merganser_constraints WHERE list_contains(current_schemas(true), "
     "schema_name))"},
    {"pg_get_viewdef",
     R"sql((id, pretty := false) AS (SELECT _query FROM (SELECT oid, query FROM pg_catalog.merganser_relations)
        _(_id, _query) WHERE _id = id))sql"},
    {"pg_get_constraintdef",
     R"sql((id, pretty := false) AS (SELECT _text FROM (SELECT oid, definition FROM pg_catalog.merganser_constraints)
        _(_id, _text) WHERE _id = id))sql"},
    {"pg_get_indexdef", R"sql((id, place := 0, pretty := false) AS (
        SELECT CASE WHEN place = 0 THEN _text ELSE _names[place] END
        FROM (SELECT oid, index_definition, column_names FROM pg_catalog.merganser_constraints) _(_id, _text, _names) WHERE _id = id))sql"},
    {"col_description",
     R"sql((id, place) AS (SELECT _text FROM (SELECT objoid, objsubid, description FROM pg_catalog.pg_description)
        _(_id, _place, _text) WHERE _id = id AND _place = place))sql"},
    {"obj_description", "(id, catalog := '') AS col_description(id, 0)"},
});

}  // namespace

std::optional<std::string_view> pg_macro(std::string_view name) {
  const auto* found = std::ranges::find(kPgMacros, name, &PgMacro::name);
  return found == kPgMacros.end() ? std::nullopt : std::optional(found->definition);
}

std::vector<std::string> pg_macro_names() {
  std::vector<std::string> names;
  names.reserve(kPgMacros.size());
  for (const PgMacro& macro : kPgMacros) {
    names.emplace_back(macro.name);
  }
  return names;
}

}  // namespace merganser::server
