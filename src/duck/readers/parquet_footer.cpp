#include "duck/readers/parquet_footer.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>

#include "duck/readers/parquet_pages.h"
#include "duckdb/storage/object_cache.hpp"
#include "parquet_reader.hpp"
#include "parquet_statistics.hpp"

namespace merganser {
namespace {

using duckdb::LogicalTypeId;
using duckdb::ParquetColumnSchema;
using duckdb::ParquetExtraTypeInfo;
using duckdb_parquet::FileMetaData;
using duckdb_parquet::Statistics;
using Stored = duckdb_parquet::Type;
using Footer = duckdb::shared_ptr<duckdb::ParquetFileMetadataCache>;

// Caches a vetted footer, which is valid for as long as DuckDB keeps the original footer that it was made from.
struct VettedFooter : duckdb::ObjectCacheEntry {
  VettedFooter(const Footer& from_file, Footer without_faults)
      : original(from_file),
        vetted(std::move(without_faults)),
        bytes(vetted ? vetted->GetEstimatedCacheMemory() : duckdb::optional_idx(sizeof *this)) {}

  // NOLINTNEXTLINE(readability-identifier-naming): DuckDB's cache calls it by this name.
  static std::string ObjectType() { return "merganser_vetted_footer"; }
  std::string GetObjectType() override { return ObjectType(); }
  [[nodiscard]] duckdb::optional_idx GetEstimatedCacheMemory() const override { return bytes; }

  duckdb::weak_ptr<duckdb::ParquetFileMetadataCache> original;
  Footer vetted;  // null if nothing had to be taken out
  duckdb::optional_idx bytes;
  std::mutex mutex;  // guards `statistics`
  std::map<std::pair<std::string, std::string>, duckdb::unique_ptr<duckdb::BaseStatistics>>
      statistics;  // by name and type
};

bool is_float(const ParquetColumnSchema& column) {
  return column.type.id() == LogicalTypeId::FLOAT || column.type.id() == LogicalTypeId::DOUBLE;
}

bool is_bytes(const ParquetColumnSchema& column) {
  return column.parquet_type == Stored::BYTE_ARRAY || column.parquet_type == Stored::FIXED_LEN_BYTE_ARRAY;
}

// Whether the writer omits a float column's bounds if the column holds NaN. DuckDB has done so since version 1.3.
bool omits_bounds_with_nan(std::string_view writer) {
  constexpr std::string_view kDuckDb = "DuckDB version v";
  if (!writer.starts_with(kDuckDb)) {
    return false;
  }
  writer.remove_prefix(kDuckDb.size());
  return std::ranges::none_of(std::array{"0.", "1.0.", "1.1.", "1.2."},
                              [&](std::string_view older) { return writer.starts_with(older); });
}

bool has_usable_order(const ParquetColumnSchema& column, std::string_view writer) {
  if (column.parquet_type == Stored::INT96 || column.type.id() == LogicalTypeId::TIME_TZ) {
    return false;
  }
  if (is_float(column) && is_bytes(column)) {
    return false;
  }
  // Before Arrow 4, Arrow's writer was named parquet-cpp, and compared such decimals as unsigned bytes.
  return column.type_info != ParquetExtraTypeInfo::DECIMAL_BYTE_ARRAY || !writer.starts_with("parquet-cpp version");
}

bool are_ordered(const ParquetColumnSchema& column, const std::string& least, const std::string& greatest) {
  if (column.type.InternalType() == duckdb::PhysicalType::VARCHAR) {
    return least <= greatest;
  }
  try {
    const duckdb::Value min = duckdb::ParquetStatisticsUtils::ConvertValue(column.type, column, least);
    const duckdb::Value max = duckdb::ParquetStatisticsUtils::ConvertValue(column.type, column, greatest);
    if (min.IsNull() || max.IsNull()) {
      return true;
    }
    return min <= max && !(is_float(column) && std::isnan(max.GetValue<double>()));
  } catch (const duckdb::Exception&) {
    return false;
  }
}

bool has_false_bounds(const ParquetColumnSchema& column, const Statistics& stats, std::string_view writer) {
  const auto& has = stats.__isset;
  const bool is_read = column.type.IsNumeric() || column.type.IsTemporal() ||
                       column.type.InternalType() == duckdb::PhysicalType::VARCHAR;
  if (!is_read || column.type.id() == LogicalTypeId::INTERVAL || column.type.id() == LogicalTypeId::TIME_NS) {
    return false;
  }
  if (!has.min_value && !has.max_value && !has.min && !has.max) {
    return false;
  }
  if (!has_usable_order(column, writer)) {
    return true;
  }
  if (has.min_value && has.max_value) {
    return !are_ordered(column, stats.min_value, stats.max_value);
  }
  return !has.min || !has.max || has.min_value || has.max_value || is_bytes(column) || column.type.IsUnsigned() ||
         !are_ordered(column, stats.min, stats.max);
}

// Returns a copy of the footer without its faulty statistics, or null if the footer is sound as it is.
Footer without_faults(duckdb::ParquetReader& reader) {
  const FileMetaData& file = *reader.GetFileMetadata();
  duckdb::unique_ptr<FileMetaData> copy;
  for_each_leaf(*reader.root_schema, [&](const ParquetColumnSchema& column) {
    for (std::size_t group = 0; group < file.row_groups.size(); ++group) {
      if (column.column_index >= file.row_groups[group].columns.size()) {
        throw duckdb::IOException("The Parquet file \"%s\" has a row group that lacks a column", reader.GetFileName());
      }
      const auto& chunk = file.row_groups[group].columns[column.column_index].meta_data;
      const bool drops_bloom =
          chunk.__isset.bloom_filter_offset && (is_float(column) || column.type.id() == LogicalTypeId::BLOB);
      const bool drops_bounds = has_false_bounds(column, chunk.statistics, file.created_by);
      if (!drops_bloom && !drops_bounds) {
        continue;
      }
      if (!copy) {
        copy = duckdb::make_uniq<FileMetaData>(file);
      }
      auto& vetted = copy->row_groups[group].columns[column.column_index].meta_data;
      if (drops_bloom) {
        vetted.__isset.bloom_filter_offset = false;
      }
      auto& has = vetted.statistics.__isset;
      if (drops_bounds) {
        has.min = has.max = has.min_value = has.max_value = false;
      }
    }
  });
  if (!copy) {
    return nullptr;
  }
  const auto& encryption = reader.metadata->crypto_metadata;
  // The description of geometries is needed only to find the columns' types, which the reader has done.
  return duckdb::make_shared_ptr<duckdb::ParquetFileMetadataCache>(
      std::move(copy), reader.GetHandle(), nullptr,
      encryption ? duckdb::make_uniq<duckdb_parquet::FileCryptoMetaData>(*encryption) : nullptr,
      reader.metadata->footer_size);
}

void check_row_counts(const FileMetaData& file, const std::string& path) {
  if (file.num_rows < 0 || std::ranges::any_of(file.row_groups, [](const auto& group) { return group.num_rows < 0; })) {
    throw duckdb::IOException("The Parquet file \"%s\" has a negative number of rows", path);
  }
}

}  // namespace

duckdb::unique_ptr<duckdb::BaseStatistics> footer_statistics(duckdb::ClientContext& client,
                                                             duckdb::ParquetReader& reader, const std::string& name) {
  const auto known =
      duckdb::ObjectCache::GetObjectCache(client).Get<VettedFooter>(VettedFooter::ObjectType() + reader.GetFileName());
  const auto column = std::ranges::find(reader.root_schema->children, name, &ParquetColumnSchema::name);
  if (!known || (known->vetted ? known->vetted : known->original.lock()) != reader.metadata ||
      column == reader.root_schema->children.end() || column->schema_type != duckdb::ParquetColumnSchemaType::COLUMN) {
    return reader.ReadStatistics(name);
  }
  // Options such as binary_as_string give the same column another type.
  const std::pair key(name, column->type.ToString());
  const std::scoped_lock lock(known->mutex);
  if (!known->statistics.contains(key)) {
    known->statistics.emplace(key, reader.ReadStatistics(name));
  }
  const auto& statistics = known->statistics.at(key);
  return statistics ? statistics->ToUnique() : nullptr;
}

void vet_footer(duckdb::ClientContext& client, duckdb::ParquetReader& reader) {
  reader.parquet_options.can_have_nan = !omits_bounds_with_nan(reader.GetFileMetadata()->created_by);
  duckdb::ObjectCache& cache = duckdb::ObjectCache::GetObjectCache(client);
  const std::string key = VettedFooter::ObjectType() + reader.GetFileName();
  auto known = cache.Get<VettedFooter>(key);
  if (!known || known->original.lock() != reader.metadata) {
    check_row_counts(*reader.GetFileMetadata(), reader.GetFileName());
    known = duckdb::make_shared_ptr<VettedFooter>(reader.metadata, without_faults(reader));
    cache.Put(key, known);
  }
  if (known->vetted) {
    reader.metadata = known->vetted;
  }
}

}  // namespace merganser
