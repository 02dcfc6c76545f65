// 1 month equals 30 days, so DuckDB normalises an interval before sorting. DuckDB does not normalise an interval inside
// a list or struct, so it sorts, partitions and ASOF-joins such values differently from how it compares them.
#include "duck/guards/guard_list.h"
#include "duckdb/common/type_visitor.hpp"
#include "duckdb/planner/collation_binding.hpp"

namespace merganser {
namespace {

using duckdb::PhysicalType;
using duckdb::Vector;

constexpr const char* kNormaliser = "__merganser_normalized_intervals";

void normalise_in_place(Vector& values, duckdb::idx_t count) {
  switch (values.GetType().InternalType()) {
    case PhysicalType::INTERVAL:
      for (duckdb::idx_t row = 0; row < count; ++row) {
        duckdb::interval_t& interval = duckdb::FlatVector::GetData<duckdb::interval_t>(values)[row];
        if (!duckdb::FlatVector::IsNull(values, row)) {
          interval = interval.Normalize();
        }
      }
      break;
    case PhysicalType::LIST:
      normalise_in_place(duckdb::ListVector::GetEntry(values), duckdb::ListVector::GetListSize(values));
      break;
    case PhysicalType::ARRAY:
      normalise_in_place(duckdb::ArrayVector::GetEntry(values), count * duckdb::ArrayType::GetSize(values.GetType()));
      break;
    case PhysicalType::STRUCT:
      for (const auto& field : duckdb::StructVector::GetEntries(values)) {
        normalise_in_place(*field, count);
      }
      break;
    default:
      break;
  }
}

void normalise(duckdb::DataChunk& arguments, duckdb::ExpressionState& /*state*/, Vector& result) {
  duckdb::VectorOperations::Copy(arguments.data[0], result, arguments.size(), 0, 0);
  normalise_in_place(result, arguments.size());
  if (arguments.AllConstant()) {
    result.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
  }
}

bool collate_nested_intervals(duckdb::ClientContext& client, ExpressionPtr& value, const duckdb::LogicalType& type,
                              duckdb::CollationType /*kind*/) {
  if (!type.IsNested() || !duckdb::TypeVisitor::Contains(type, duckdb::LogicalTypeId::INTERVAL)) {
    return false;
  }
  value = bind_call(client, kNormaliser, expression_list(std::move(value)));
  return true;
}

}  // namespace

void guard_nested_intervals(duckdb::ExtensionLoader& catalog) {
  const duckdb::LogicalType any = duckdb::LogicalType::TEMPLATE("T");
  catalog.RegisterFunction(duckdb::ScalarFunction(kNormaliser, {any}, any, normalise));
  duckdb::CollationBinding::Get(catalog.GetDatabaseInstance())
      .RegisterCollation(duckdb::CollationCallback(collate_nested_intervals));
}

}  // namespace merganser
