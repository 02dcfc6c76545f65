// Listing what users have put in the coordinator's catalogs.
#pragma once

#include <vector>

#include "duckdb/catalog/catalog.hpp"
#include "duckdb/catalog/catalog_entry/schema_catalog_entry.hpp"

namespace merganser {

// Leaves out DuckDB's own. Tables and views are listed together, under either kind. It needs a transaction.
[[nodiscard]] inline std::vector<duckdb::CatalogEntry*> users_entries(duckdb::SchemaCatalogEntry& schema,
                                                                      duckdb::CatalogType kind,
                                                                      duckdb::ClientContext& context) {
  std::vector<duckdb::CatalogEntry*> entries;
  if (!schema.ParentCatalog().IsSystemCatalog()) {
    schema.Scan(context, kind, [&](duckdb::CatalogEntry& entry) {
      if (!entry.internal) {
        entries.push_back(&entry);
      }
    });
  }
  return entries;
}

}  // namespace merganser
