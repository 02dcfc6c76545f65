#include "client/arrow/arrow_batch_writer.h"

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <span>

#include "duckdb/common/arrow/arrow_converter.hpp"
#include "duckdb/common/arrow/schema_metadata.hpp"
#include "duckdb/common/type_visitor.hpp"
#include "duckdb/common/vector_operations/vector_operations.hpp"
#include "duckdb/function/table/arrow/arrow_duck_schema.hpp"
#include "duckdb/main/client_context.hpp"

namespace merganser {
namespace {

using duckdb::ClientProperties;
using duckdb::FlatVector;
using duckdb::idx_t;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::Vector;

bool is_tuple(const LogicalType& type) {
  return type.id() == LogicalTypeId::STRUCT && duckdb::StructType::IsUnnamed(type);
}

// Returns the type for which DuckDB is asked to make the Arrow schema.
LogicalType type_to_declare(const LogicalType& type, const ClientProperties& options) {
  return duckdb::TypeVisitor::VisitReplace(type, [&](const LogicalType& part) -> LogicalType {
    if (is_tuple(part)) {
      auto fields = duckdb::StructType::GetChildTypes(part);
      for (std::size_t i = 0; i < fields.size(); ++i) {
        fields[i].first = "v" + std::to_string(i + 1);
      }
      return LogicalType::STRUCT(std::move(fields));
    }
    const bool is_text = part.id() == LogicalTypeId::TIME_TZ || part.id() == LogicalTypeId::UUID;
    const bool as_text = part.id() == LogicalTypeId::VARIANT || (is_text && !options.arrow_lossless_conversion);
    return as_text ? LogicalType::VARCHAR : part;
  });
}

// Returns the type in which rows are given to DuckDB's Arrow appender. We convert to an Arrow extension's stored form
// ourselves, because DuckDB would do so only for a whole column.
LogicalType type_to_append(const LogicalType& type, const ClientProperties& options) {
  return duckdb::TypeVisitor::VisitReplace(type, [&](const LogicalType& part) -> LogicalType {
    switch (part.id()) {
      case LogicalTypeId::VARIANT:
        return LogicalType::JSON();
      case LogicalTypeId::GEOMETRY:
        return LogicalType::BLOB;
      case LogicalTypeId::BOOLEAN:
        return options.arrow_lossless_conversion ? LogicalType::TINYINT : part;
      case LogicalTypeId::TIME_TZ:
      case LogicalTypeId::UUID:
        return options.arrow_lossless_conversion ? part : LogicalType::VARCHAR;
      default:
        return part;
    }
  });
}

// Arrow counts an interval's time in nanoseconds, which overflow after 292 years. A longer time is moved into the days,
// since SQL holds 24 hours equal to a day.
duckdb::interval_t within_arrow_range(duckdb::interval_t interval) {
  constexpr std::int64_t kMostMicros = std::numeric_limits<std::int64_t>::max() / duckdb::Interval::NANOS_PER_MICRO;
  if (interval.micros >= -kMostMicros && interval.micros <= kMostMicros) {
    return interval;
  }
  const std::int64_t days = interval.days + (interval.micros / duckdb::Interval::MICROS_PER_DAY);
  if (!std::in_range<std::int32_t>(days)) {
    throw duckdb::OutOfRangeException("The interval %s is too long for Arrow", duckdb::Interval::ToString(interval));
  }
  return {.months = interval.months,
          .days = static_cast<std::int32_t>(days),
          .micros = interval.micros % duckdb::Interval::MICROS_PER_DAY};
}

// NOLINTBEGIN(misc-no-recursion): as deep as the type, which DuckDB's parser limits.
void convert_for_arrow(Vector& from, Vector& to, idx_t count, duckdb::ClientContext& context) {
  from.Flatten(count);
  const LogicalType& type = from.GetType();
  if (type == to.GetType() && !duckdb::TypeVisitor::Contains(type, LogicalTypeId::INTERVAL)) {
    return to.Reference(from);
  }
  switch (type.id()) {
    case LogicalTypeId::GEOMETRY:
      return to.Reinterpret(from);
    case LogicalTypeId::INTERVAL:
      return duckdb::UnaryExecutor::Execute<duckdb::interval_t, duckdb::interval_t>(from, to, count,
                                                                                    within_arrow_range);
    case LogicalTypeId::STRUCT:
    case LogicalTypeId::UNION:
      for (std::size_t i = 0; i < duckdb::StructVector::GetEntries(from).size(); ++i) {
        convert_for_arrow(*duckdb::StructVector::GetEntries(from)[i], *duckdb::StructVector::GetEntries(to)[i], count,
                          context);
      }
      break;
    case LogicalTypeId::ARRAY:
      convert_for_arrow(duckdb::ArrayVector::GetEntry(from), duckdb::ArrayVector::GetEntry(to),
                        count * duckdb::ArrayType::GetSize(type), context);
      break;
    case LogicalTypeId::LIST:
    case LogicalTypeId::MAP: {
      const idx_t size = duckdb::ListVector::GetListSize(from);
      std::copy_n(FlatVector::GetData<duckdb::list_entry_t>(from), count,
                  FlatVector::GetData<duckdb::list_entry_t>(to));
      duckdb::ListVector::Reserve(to, size);
      convert_for_arrow(duckdb::ListVector::GetEntry(from), duckdb::ListVector::GetEntry(to), size, context);
      duckdb::ListVector::SetListSize(to, size);
      break;
    }
    default:
      return duckdb::VectorOperations::Cast(context, from, to, count);
  }
  FlatVector::SetValidity(to, FlatVector::Validity(from));
}

// Calls `visit` on each node of a schema or an array, with its SQL type.
template <class Node, class Visit>
void visit_arrow_nodes(Node& node, const LogicalType& type, const Visit& visit) {
  visit(node, type);
  const std::span children(node.children, static_cast<std::size_t>(node.n_children));
  for (std::size_t i = 0; i < children.size(); ++i) {
    if (type.id() == LogicalTypeId::STRUCT) {
      visit_arrow_nodes(*children[i], duckdb::StructType::GetChildType(type, i), visit);
    } else if (type.id() == LogicalTypeId::UNION) {
      visit_arrow_nodes(*children[i], duckdb::UnionType::GetMemberType(type, i), visit);
    } else if (type.id() == LogicalTypeId::ARRAY) {
      visit_arrow_nodes(*children[i], duckdb::ArrayType::GetChildType(type), visit);
    } else if (type.id() == LogicalTypeId::LIST || type.id() == LogicalTypeId::MAP) {
      visit_arrow_nodes(*children[i], duckdb::ListType::GetChildType(type), visit);
    }
  }
}
// NOLINTEND(misc-no-recursion)

// Returns metadata that names the SQL type, if that type shares its Arrow type with another. Otherwise returns null.
const char* type_label(const LogicalType& type) {
  static const auto kLabels = [] {
    std::map<LogicalTypeId, duckdb::unsafe_unique_array<char>> labels;
    for (const auto& [id, name] : {std::pair{LogicalTypeId::HUGEINT, "HUGEINT"},
                                   {LogicalTypeId::UHUGEINT, "UHUGEINT"},
                                   {LogicalTypeId::BIT, "BIT"},
                                   {LogicalTypeId::TIME_TZ, "TIMETZ"},
                                   {LogicalTypeId::VARIANT, "VARIANT"},
                                   {LogicalTypeId::STRUCT, "TUPLE"}}) {
      duckdb::ArrowSchemaMetadata metadata;
      metadata.AddOption("merganser.type", name);
      labels[id] = metadata.SerializeMetadata();
    }
    return labels;
  }();
  const auto found = kLabels.find(type.id());
  return found == kLabels.end() || (type.id() == LogicalTypeId::STRUCT && !is_tuple(type)) ? nullptr
                                                                                           : found->second.get();
}

void correct_schema(ArrowSchema& schema, const LogicalType& type, const ClientProperties& options) {
  if (schema.metadata == nullptr) {
    schema.metadata = type_label(type);
  }
  const bool has_views = options.arrow_output_version >= duckdb::ArrowFormatVersion::V1_4;
  const LogicalTypeId id = type.id();
  if (id == LogicalTypeId::UHUGEINT && !options.arrow_lossless_conversion) {
    schema.format = "d:39,0,256";
  } else if (has_views && (id == LogicalTypeId::BIT || id == LogicalTypeId::BIGNUM || id == LogicalTypeId::GEOMETRY)) {
    schema.format = "vz";
  } else if (!has_views && type.IsJSONType()) {
    schema.format = options.arrow_offset_size == duckdb::ArrowOffsetSize::LARGE ? "U" : "u";
  }
}

// Replaces the array's buffer of 128-bit values with a buffer of 256-bit values.
void widen_unsigned(ArrowArray& array) {
  struct Widened {
    ArrowArray narrow;
    std::vector<duckdb::uhugeint_t> halves;
    std::array<const void*, 2> buffers;
  };
  const auto count = static_cast<std::size_t>(array.length);
  const std::span buffers(array.buffers, 2);
  auto wide = std::make_unique<Widened>(array, std::vector<duckdb::uhugeint_t>((2 * count) + 1, 0));
  const std::span values(static_cast<const duckdb::uhugeint_t*>(buffers[1]), count);
  for (std::size_t i = 0; i < count; ++i) {
    wide->halves[2 * i] = values[i];
  }
  wide->buffers = {buffers[0], wide->halves.data()};
  array.buffers = wide->buffers.data();
  array.private_data = wide.release();
  array.release = [](ArrowArray* self) {
    const std::unique_ptr<Widened> owned(static_cast<Widened*>(self->private_data));
    owned->narrow.release(&owned->narrow);
    self->release = nullptr;
  };
}

void correct_array(ArrowArray& array, const LogicalType& type, const ClientProperties& options) {
  if (type.id() == LogicalTypeId::UHUGEINT && !options.arrow_lossless_conversion) {
    widen_unsigned(array);
  }
  // DuckDB always writes an ENUM's names as plain strings, but may count the fourth buffer that string views have.
  if (type.id() == LogicalTypeId::ENUM) {
    array.dictionary->n_buffers = 3;
  }
}

}  // namespace

ArrowBatchWriter::ArrowBatchWriter(const duckdb::QueryResult& result, std::size_t rows_per_batch,
                                   duckdb::ClientContext& context)
    : context_(&context),
      options_(result.client_properties),
      names_(result.names),
      types_(result.types),
      reserved_rows_(std::min(rows_per_batch, std::size_t{1} << 20)) {
  for (const LogicalType& type : types_) {
    appended_types_.push_back(type_to_append(type, options_));
  }
}

void ArrowBatchWriter::fill_schema(ArrowSchema& schema) {
  duckdb::vector<LogicalType> declared;
  for (const LogicalType& type : types_) {
    declared.push_back(type_to_declare(type, options_));
  }
  const auto describe = [&] { duckdb::ArrowConverter::ToArrowSchema(&schema, declared, names_, options_); };
  const auto has_geometry = [](const auto& type) {
    return duckdb::TypeVisitor::Contains(type, LogicalTypeId::GEOMETRY);
  };
  if (std::ranges::any_of(types_, has_geometry)) {
    context_->RunFunctionInTransaction(describe);  // The coordinate system is looked up in the catalog.
  } else {
    describe();
  }
  for (std::size_t i = 0; i < types_.size(); ++i) {
    visit_arrow_nodes(*std::span(schema.children, types_.size())[i], types_[i],
                      [&](ArrowSchema& node, const LogicalType& type) { correct_schema(node, type, options_); });
  }
}

void ArrowBatchWriter::append(duckdb::DataChunk& chunk, std::size_t first, std::size_t count) {
  if (!appender_) {
    appender_.emplace(appended_types_, reserved_rows_, options_,
                      duckdb::ArrowTypeExtensionData::GetExtensionTypes(*context_, appended_types_));
  }
  duckdb::DataChunk converted;
  converted.InitializeEmpty(appended_types_);
  for (std::size_t i = 0; i < types_.size(); ++i) {
    Vector part(chunk.data[i]);
    if (first > 0) {
      Vector copy(types_[i], count);
      duckdb::VectorOperations::Copy(chunk.data[i], copy, first + count, first, 0);
      part.Reference(copy);
    }
    Vector values(appended_types_[i], count);
    convert_for_arrow(part, values, count, *context_);
    converted.data[i].Reference(values);
  }
  converted.SetCardinality(count);
  appender_->Append(converted, 0, count, count);
}

ArrowArray ArrowBatchWriter::finish_batch() {
  const ArrowArray batch = appender_.value().Finalize();
  appender_.reset();
  for (std::size_t i = 0; i < types_.size(); ++i) {
    visit_arrow_nodes(*std::span(batch.children, types_.size())[i], types_[i],
                      [&](ArrowArray& node, const LogicalType& type) { correct_array(node, type, options_); });
  }
  return batch;
}

}  // namespace merganser
