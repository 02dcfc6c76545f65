#include "scan/lake/read_plan.h"

#include "duck/readers/file_extras.h"
#include "duck/serialization.h"
#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "scan/parquet/parquet_share_reader.h"

namespace merganser {
namespace {

class PlannedReader : public duckdb::MultiFileReader {
 public:
  PlannedReader(std::vector<Bytes> plans, std::shared_ptr<const ParquetShare> share)
      : plans_(std::move(plans)), share_(std::move(share)) {}

  duckdb::ReaderInitializeType InitializeReader(duckdb::MultiFileReaderData& file,
                                                const duckdb::MultiFileBindData& /*scan*/,
                                                const duckdb::vector<duckdb::MultiFileColumnDefinition>& /*columns*/,
                                                const duckdb::vector<duckdb::ColumnIndex>& /*column_ids*/,
                                                duckdb::optional_ptr<duckdb::TableFilterSet> /*filters*/,
                                                duckdb::ClientContext& client,
                                                duckdb::MultiFileGlobalState& /*state*/) override {
    duckdb::BaseFileReader& reader = *file.reader;
    const std::optional<FileExtras>& extras = share_->rows_of(reader.file).extras;
    if (!extras) {
      throw duckdb::InternalException("A lake table's file came without its plan");
    }
    duckdb::vector<std::string> names;
    deserialize(client, plans_.at(extras->number), [&](duckdb::Deserializer& in) {
      in.ReadProperty(100, "columns", reader.column_indexes);
      auto filters = in.ReadProperty<duckdb::TableFilterSet>(101, "filters");
      reader.filters =
          filters.filters.empty() ? nullptr : duckdb::make_uniq<duckdb::TableFilterSet>(std::move(filters));
      in.ReadProperty(102, "before_filters", reader.expression_map);
      in.ReadProperty(103, "expressions", file.expressions);
      in.ReadProperty(104, "names", names);
    });
    for (const duckdb::ColumnIndex& column : reader.column_indexes) {
      reader.column_ids.emplace_back(column.GetPrimaryIndex());
    }
    // Run-time filters find their column by the table's name for it, which the file may use for another.
    for (duckdb::MultiFileColumnDefinition& column : reader.columns) {
      column.name.clear();
    }
    for (idx_t i = 0; i < names.size(); ++i) {
      if (const std::optional<idx_t> source = plain_source_of(file, i)) {
        reader.columns.at(*source).name = names[i];
      }
    }
    reader.deletion_filter = filter_of_deleted_rows(*extras);
    return duckdb::ReaderInitializeType::INITIALIZED;
  }

  [[nodiscard]] duckdb::unique_ptr<MultiFileReader> Copy() const override {
    return make_planned_reader(plans_, share_);
  }

 private:
  std::vector<Bytes> plans_;
  std::shared_ptr<const ParquetShare> share_;
};

}  // namespace

Bytes write_read_plan(const duckdb::MultiFileReaderData& file, const std::vector<std::string>& names) {
  return serialize([&](duckdb::Serializer& out) {
    out.WriteProperty(100, "columns", file.reader->column_indexes);
    const duckdb::TableFilterSet none;
    out.WriteProperty(101, "filters", file.reader->filters ? *file.reader->filters : none);
    out.WriteProperty(102, "before_filters", file.reader->expression_map);
    out.WriteProperty(103, "expressions", file.expressions);
    out.WriteProperty(104, "names", duckdb::vector<std::string>(names.begin(), names.end()));
  });
}

std::optional<idx_t> plain_source_of(const duckdb::MultiFileReaderData& file, idx_t expression) {
  if (file.expressions[expression]->type != duckdb::ExpressionType::BOUND_REF) {
    return std::nullopt;
  }
  const idx_t read = file.expressions[expression]->Cast<duckdb::BoundReferenceExpression>().index;
  const idx_t column = file.reader->column_indexes[read].GetPrimaryIndex();
  return file.reader->expression_map.contains(column) ? std::nullopt : std::optional(column);
}

duckdb::unique_ptr<duckdb::MultiFileReader> make_planned_reader(std::vector<Bytes> plans,
                                                                std::shared_ptr<const ParquetShare> share) {
  return duckdb::make_uniq<PlannedReader>(std::move(plans), std::move(share));
}

}  // namespace merganser
