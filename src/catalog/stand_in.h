// A table that DuckDB's binder takes for the target of a write, so that the statement's meaning and errors are
// DuckDB's.
//
// The stand-in has no rows. Its scan and the write itself are replaced before the plan runs.
#pragma once

#include <set>

#include "duckdb/catalog/catalog_entry/table_catalog_entry.hpp"
#include "store/manifest.h"

namespace merganser {

// Any table's name in this hidden schema means the stand-in.
inline constexpr const char* kStandInCatalog = "merganser_stand_ins";
inline constexpr const char* kStandInSchema = "targets";

class StandInTable : public duckdb::TableCatalogEntry {
 public:
  // A database has one stand-in at a time.
  [[nodiscard]] static std::unique_ptr<StandInTable> make(const std::string& schema, const std::string& name,
                                                          const TableDefinition& table, duckdb::ClientContext& context);
  StandInTable(duckdb::SchemaCatalogEntry& parent, duckdb::CreateTableInfo& info, CatalogEntry*& slot);
  StandInTable(const StandInTable&) = delete;
  StandInTable& operator=(const StandInTable&) = delete;
  StandInTable(StandInTable&&) = delete;
  StandInTable& operator=(StandInTable&&) = delete;
  ~StandInTable() override { slot_ = nullptr; }

  // Whether a SET clause that has been bound names the column.
  [[nodiscard]] bool is_assigned(std::size_t column) const { return assigned_.contains(column); }

  duckdb::unique_ptr<duckdb::BaseStatistics> GetStatistics(duckdb::ClientContext& context,
                                                           duckdb::column_t column) override;
  using TableCatalogEntry::GetScanFunction;
  duckdb::TableFunction GetScanFunction(duckdb::ClientContext& context,
                                        duckdb::unique_ptr<duckdb::FunctionData>& data) override;
  duckdb::TableStorageInfo GetStorageInfo(duckdb::ClientContext& context) override;
  // Makes every update yield whole rows.
  void BindUpdateConstraints(duckdb::Binder& binder, duckdb::LogicalGet& get, duckdb::LogicalProjection& projection,
                             duckdb::LogicalUpdate& update, duckdb::ClientContext& context) override;

 private:
  CatalogEntry*& slot_;
  std::set<std::size_t> assigned_;
};

}  // namespace merganser
