#include "scan/parquet/page_index.h"

#include <algorithm>
#include <span>

#include "duckdb/planner/filter/list.hpp"
#include "parquet_statistics.hpp"
#include "thrift/protocol/TCompactProtocol.h"
#include "thrift/transport/TVirtualTransport.h"

namespace merganser::parquet {
namespace {

namespace thrift = duckdb_apache::thrift;
using duckdb::LogicalTypeId;
using duckdb::Value;

constexpr std::int32_t kLargestIndex = 1 << 24;

class IndexInput : public thrift::transport::TVirtualTransport<IndexInput> {
 public:
  explicit IndexInput(std::span<const std::uint8_t> bytes) : bytes_(bytes) {}

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): Thrift calls the derived class's
  std::uint32_t read(std::uint8_t* out, std::uint32_t size) {
    const std::size_t taken = std::min<std::size_t>(size, bytes_.size());
    std::ranges::copy(bytes_.first(taken), out);
    bytes_ = bytes_.subspan(taken);
    return taken;
  }

 private:
  std::span<const std::uint8_t> bytes_;
};

template <class Index>
std::optional<Index> read_index(duckdb::FileHandle& file, std::int64_t offset, std::int32_t size) {
  if (offset <= 0 || size <= 0 || size > kLargestIndex || std::cmp_greater(offset, file.GetFileSize() - size) ||
      std::cmp_greater(size, file.GetFileSize())) {
    return std::nullopt;
  }
  std::vector<std::uint8_t> bytes(size);
  file.Read(bytes.data(), size, offset);
  thrift::protocol::TCompactProtocolT<IndexInput> protocol(std::make_shared<IndexInput>(bytes), size, size);
  Index index;
  try {
    index.read(&protocol);
  } catch (const thrift::TException&) {
    return std::nullopt;  // The pages can be read without it.
  }
  return index;
}

bool is_text(const duckdb::LogicalType& type) { return type.id() == LogicalTypeId::VARCHAR && !type.HasAlias(); }

// A float's bounds leave NaN out. A chunk whose own bounds were not trusted has lost them by now.
bool has_trusted_order(const duckdb::ParquetColumnSchema& column, const duckdb_parquet::ColumnChunk& chunk) {
  constexpr std::array kTypes{LogicalTypeId::DECIMAL, LogicalTypeId::DATE, LogicalTypeId::TIMESTAMP,
                              LogicalTypeId::TIMESTAMP_TZ};
  const auto& has = chunk.meta_data.statistics.__isset;
  return has.min_value && has.max_value && !chunk.__isset.crypto_metadata &&
         (column.type.IsIntegral() || is_text(column.type) || std::ranges::count(kTypes, column.type.id()) != 0);
}

Value bound_of(const duckdb::ParquetColumnSchema& column, const std::string& bytes) {
  try {
    return is_text(column.type) ? Value::BLOB_RAW(bytes)
                                : duckdb::ParquetStatisticsUtils::ConvertValue(column.type, column, bytes);
  } catch (const duckdb::Exception&) {
    return Value();
  }
}

bool rejects_comparison(duckdb::ExpressionType comparison, const Value& constant, const PageBounds& page) {
  const Value value =
      is_text(constant.type()) && !constant.IsNull() ? Value::BLOB_RAW(duckdb::StringValue::Get(constant)) : constant;
  if (value.IsNull() || value.type() != page.least.type()) {
    return false;
  }
  switch (comparison) {
    case duckdb::ExpressionType::COMPARE_EQUAL:
      return value < page.least || value > page.greatest;
    case duckdb::ExpressionType::COMPARE_LESSTHAN:
      return page.least >= value;
    case duckdb::ExpressionType::COMPARE_LESSTHANOREQUALTO:
      return page.least > value;
    case duckdb::ExpressionType::COMPARE_GREATERTHAN:
      return page.greatest <= value;
    case duckdb::ExpressionType::COMPARE_GREATERTHANOREQUALTO:
      return page.greatest < value;
    default:
      return false;
  }
}

}  // namespace

std::vector<PageBounds> read_page_bounds(const duckdb::ParquetColumnSchema& column,
                                         const duckdb_parquet::RowGroup& group, duckdb::FileHandle& file) {
  if (column.schema_type != duckdb::ParquetColumnSchemaType::COLUMN || !column.children.empty() ||
      column.max_repeat != 0 || !has_trusted_order(column, group.columns[column.column_index])) {
    return {};
  }
  const duckdb_parquet::ColumnChunk& chunk = group.columns[column.column_index];
  const auto bounds =
      read_index<duckdb_parquet::ColumnIndex>(file, chunk.column_index_offset, chunk.column_index_length);
  const auto places =
      read_index<duckdb_parquet::OffsetIndex>(file, chunk.offset_index_offset, chunk.offset_index_length);
  const std::size_t count = bounds && places ? places->page_locations.size() : 0;
  if (count == 0 || bounds->null_pages.size() != count || bounds->min_values.size() != count ||
      bounds->max_values.size() != count || places->page_locations[0].first_row_index != 0) {
    return {};
  }
  std::vector<PageBounds> pages;
  for (std::size_t p = 0; p < count; ++p) {
    const std::int64_t first = places->page_locations[p].first_row_index;
    const std::int64_t end = p + 1 < count ? places->page_locations[p + 1].first_row_index : group.num_rows;
    if (end <= first) {
      return {};
    }
    if (bounds->null_pages[p]) {
      continue;
    }
    const PageBounds& page = pages.emplace_back(first, end, bound_of(column, bounds->min_values[p]),
                                                bound_of(column, bounds->max_values[p]));
    if (page.least.IsNull() || page.greatest.IsNull() || page.least > page.greatest) {
      return {};
    }
  }
  return pages;
}

bool rejects_page(const duckdb::TableFilter& filter, const PageBounds& page) {
  const auto rejects = [&](const auto& part) { return rejects_page(*part, page); };
  switch (filter.filter_type) {
    case duckdb::TableFilterType::CONSTANT_COMPARISON: {
      const auto& comparison = filter.Cast<duckdb::ConstantFilter>();
      return rejects_comparison(comparison.comparison_type, comparison.constant, page);
    }
    case duckdb::TableFilterType::IN_FILTER:
      return std::ranges::all_of(filter.Cast<duckdb::InFilter>().values, [&](const Value& value) {
        return rejects_comparison(duckdb::ExpressionType::COMPARE_EQUAL, value, page);
      });
    case duckdb::TableFilterType::CONJUNCTION_AND:
      return std::ranges::any_of(filter.Cast<duckdb::ConjunctionAndFilter>().child_filters, rejects);
    case duckdb::TableFilterType::CONJUNCTION_OR:
      return std::ranges::all_of(filter.Cast<duckdb::ConjunctionOrFilter>().child_filters, rejects);
    case duckdb::TableFilterType::OPTIONAL_FILTER: {
      const auto& child = filter.Cast<duckdb::OptionalFilter>().child_filter;
      return child && rejects(child);
    }
    default:
      return false;
  }
}

}  // namespace merganser::parquet
