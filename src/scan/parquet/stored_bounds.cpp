#include "scan/parquet/stored_bounds.h"

#include "duckdb/common/multi_file/multi_file_states.hpp"
#include "parquet_reader.hpp"
#include "scan/shares/scan_names.h"

namespace merganser {
namespace {

using Id = duckdb::LogicalTypeId;

constexpr WordRange kNoValues{.min = INT64_MAX, .max = INT64_MIN};
// Parquet stores these as the signed integers that are also their words.
constexpr std::array kPlainTypes{Id::TINYINT, Id::SMALLINT, Id::INTEGER, Id::BIGINT, Id::DATE};

WordRange covering(const WordRange& a, const WordRange& b) {
  return {.min = std::min(a.min, b.min), .max = std::max(a.max, b.max)};
}

template <class Stored>
std::optional<WordRange> range_of_bytes(const std::string& min, const std::string& max) {
  if (min.size() != sizeof(Stored) || max.size() != sizeof(Stored)) {
    return std::nullopt;
  }
  const WordRange range{.min = duckdb::Load<Stored>(duckdb::const_data_ptr_cast(min.data())),
                        .max = duckdb::Load<Stored>(duckdb::const_data_ptr_cast(max.data()))};
  return range.min <= range.max ? std::optional(range) : std::nullopt;
}

std::optional<WordRange> chunk_bounds(const duckdb_parquet::ColumnMetaData& chunk) {
  const duckdb_parquet::Statistics& stats = chunk.statistics;
  if (stats.__isset.null_count && stats.null_count == chunk.num_values) {
    return kNoValues;
  }
  if (chunk.type == duckdb_parquet::Type::INT32) {
    return range_of_bytes<std::int32_t>(stats.min_value, stats.max_value);
  }
  if (chunk.type == duckdb_parquet::Type::INT64) {
    return range_of_bytes<std::int64_t>(stats.min_value, stats.max_value);
  }
  return std::nullopt;
}

}  // namespace

std::optional<WordRange> stored_bounds(duckdb::ParquetReader& file, const std::string& name, const LogicalType& type) {
  const auto& stored = file.root_schema->children;
  const auto column = std::ranges::find(stored, name, &duckdb::ParquetColumnSchema::name);
  if (std::ranges::count(kPlainTypes, type.id()) == 0 || column == stored.end() || column->type != type ||
      column->schema_type != duckdb::ParquetColumnSchemaType::COLUMN) {
    return std::nullopt;
  }
  WordRange all = kNoValues;
  for (const duckdb_parquet::RowGroup& group : file.GetFileMetadata()->row_groups) {
    if (column->column_index >= group.columns.size()) {
      return std::nullopt;
    }
    const std::optional<WordRange> bounds = chunk_bounds(group.columns[column->column_index].meta_data);
    if (!bounds) {
      return std::nullopt;
    }
    all = covering(all, *bounds);
  }
  return all;
}

ColumnRanges stored_bounds(const duckdb::LogicalGet& get, duckdb::ParquetReader& file) {
  ColumnRanges ranges(get.types.size());
  for (Column column = 0; column < ranges.size(); ++column) {
    const std::optional<std::string> name = scan_column_name(get, column);
    if (name && !partition_key(get, *name)) {
      ranges[column] = stored_bounds(file, *name, get.types[column]);
    }
  }
  return ranges;
}

std::optional<WordRange> bounds_of_all(std::span<const ColumnRanges> files, std::size_t column) {
  WordRange all = kNoValues;
  for (const ColumnRanges& file : files) {
    const std::optional<WordRange>& bounds = file[column];
    if (!bounds) {
      return std::nullopt;
    }
    all = covering(all, *bounds);
  }
  return all.min <= all.max ? std::optional(all) : std::nullopt;
}

}  // namespace merganser
