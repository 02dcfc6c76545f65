// Guards the operations on VARIANT that read the wrong value, or hide a failure.
#include "duck/cast_edits.h"
#include "duck/function_edits.h"
#include "duck/guards/guard_list.h"
#include "duckdb/common/type_visitor.hpp"
#include "duckdb/function/scalar/variant_utils.hpp"

namespace merganser {
namespace {

using duckdb::idx_t;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::Vector;

// variant_extract keeps only the low byte of an array index. Casting the array to a list reaches every element.
void extract_through_list(duckdb::DataChunk& arguments, duckdb::ExpressionState& state, Vector& result,
                          const duckdb::scalar_function_t& /*original*/) {
  const idx_t count = arguments.AllConstant() ? 1 : arguments.size();
  const auto position = arguments.GetValue(1, 0).GetValue<idx_t>();
  Vector arrays(LogicalType::VARIANT(), count);
  duckdb::VectorOperations::Copy(arguments.data[0], arrays, count, 0, 0);
  duckdb::RecursiveUnifiedVectorFormat format;
  Vector::RecursiveToUnifiedFormat(arrays, count, format);
  const duckdb::UnifiedVariantVectorData variants(format);
  for (idx_t row = 0; row < count; ++row) {
    if (variants.RowIsValid(row) && variants.GetTypeId(row, 0) != duckdb::VariantLogicalType::ARRAY) {
      duckdb::FlatVector::SetNull(arrays, row, true);
    }
  }
  Vector lists(LogicalType::LIST(LogicalType::VARIANT()), count);
  duckdb::VectorOperations::Cast(state.GetContext(), arrays, lists, count);
  lists.Flatten(count);
  for (idx_t row = 0; row < count; ++row) {
    const duckdb::list_entry_t list = duckdb::ListVector::GetData(lists)[row];
    if (duckdb::FlatVector::IsNull(arrays, row) || position > list.length) {
      duckdb::FlatVector::SetNull(result, row, true);
    } else {
      const idx_t element = list.offset + position - 1;
      duckdb::VectorOperations::Copy(duckdb::ListVector::GetEntry(lists), result, element + 1, element, row);
    }
  }
  if (arguments.AllConstant()) {
    result.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
  }
}

bool has_nested_variant(const LogicalType& type) {
  return type.id() != LogicalTypeId::VARIANT && duckdb::TypeVisitor::Contains(type, LogicalTypeId::VARIANT);
}

// DuckDB ignores which rows are selected when it reads a variant inside another value. A copy has no selection.
bool cast_compact_copy(const CastCall& cast) {
  if (!has_nested_variant(cast.source.GetType())) {
    return cast.run_original();
  }
  Vector copy(cast.source.GetType(), cast.count);
  duckdb::VectorOperations::Copy(cast.source, copy, cast.count, 0, 0);
  const bool converted_all = cast.original(copy, cast.result, cast.count, cast.parameters);
  if (cast.source.GetVectorType() == duckdb::VectorType::CONSTANT_VECTOR) {
    cast.result.Flatten(cast.count);
    cast.result.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
  }
  return converted_all;
}

LogicalType with_json_for_variant(const LogicalType& type) {
  return duckdb::TypeVisitor::VisitReplace(
      type, [](const LogicalType& part) { return part.id() == LogicalTypeId::VARIANT ? LogicalType::JSON() : part; });
}

// DuckDB gets two casts wrong, and both come out right by way of a third type. A variant inside another value has no
// cast to JSON. A cast from a variant to an array gives NULL for an element that does not convert.
void add_intermediate_cast(duckdb::ClientContext& client, ExpressionPtr& expression) {
  if (expression->GetExpressionClass() != duckdb::ExpressionClass::BOUND_CAST) {
    return;
  }
  auto& cast = expression->Cast<duckdb::BoundCastExpression>();
  const LogicalType source = cast.child->return_type;
  const LogicalType target = cast.return_type;
  LogicalType between;
  if (target.IsJSONType() && has_nested_variant(source)) {
    between = with_json_for_variant(source);
  } else if (source.id() == LogicalTypeId::VARIANT && duckdb::TypeVisitor::Contains(target, LogicalTypeId::ARRAY)) {
    between = duckdb::ArrayType::ConvertToList(target);
  } else {
    return;
  }
  const bool tries = cast.try_cast;
  ExpressionPtr first = duckdb::BoundCastExpression::AddCastToType(client, std::move(cast.child), between, tries);
  expression = duckdb::BoundCastExpression::AddCastToType(client, std::move(first), target, tries);
}

}  // namespace

void guard_variants(duckdb::ExtensionLoader& catalog) {
  wrap_functions(catalog, {"variant_extract"}, LogicalTypeId::UINTEGER, extract_through_list);
  const LogicalType any = LogicalType::ANY;
  for (const LogicalType& nested : {LogicalType::LIST(any), LogicalType::ARRAY(any, {}), LogicalType::MAP(any, any),
                                    LogicalType::STRUCT({{"any", any}}), LogicalType::UNION({{"any", any}})}) {
    wrap_cast<cast_compact_copy>(catalog, nested, LogicalType::VARIANT());
  }
}

void guard_nested_variants(duckdb::Binder& binder, OperatorPtr& plan) {
  for_each_operator(plan, [&](OperatorPtr& op) {
    for_each_expression(*op, [&](ExpressionPtr& expression) { add_intermediate_cast(binder.context, expression); });
  });
}

}  // namespace merganser
