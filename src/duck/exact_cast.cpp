#include "duck/exact_cast.h"

#include <algorithm>
#include <format>

#include "duck/sql_text.h"
#include "duckdb/common/exception/conversion_exception.hpp"
#include "duckdb/common/vector_operations/vector_operations.hpp"
#include "duckdb/planner/expression/bound_function_expression.hpp"

namespace merganser {
namespace {

using duckdb::FlatVector;
using duckdb::idx_t;
using duckdb::ListVector;
using duckdb::LogicalType;
using duckdb::StructType;
using duckdb::Vector;
using Id = duckdb::LogicalTypeId;

auto find_field(auto& fields, const std::string& name) {
  return std::ranges::find_if(fields, [&](auto& field) { return duckdb::StringUtil::CIEquals(field.first, name); });
}

void cast_nested(Vector& from, Vector& to, idx_t count, const ValueCast& cast) {
  from.Flatten(count);
  const Id id = from.GetType().id();
  if (id != to.GetType().id() || (id != Id::STRUCT && id != Id::LIST && id != Id::MAP)) {
    cast(from, to, count);
    to.Flatten(count);
    return;
  }
  FlatVector::Validity(to).Copy(FlatVector::Validity(from), count);
  if (id != Id::STRUCT) {
    const idx_t size = ListVector::GetListSize(from);
    std::copy_n(ListVector::GetData(from), count, ListVector::GetData(to));
    ListVector::Reserve(to, size);
    cast_nested(ListVector::GetEntry(from), ListVector::GetEntry(to), size, cast);
    ListVector::SetListSize(to, size);
    return;
  }
  const auto& fields = StructType::GetChildTypes(from.GetType());
  for (idx_t i = 0; i < StructType::GetChildCount(to.GetType()); ++i) {
    Vector& field = *duckdb::StructVector::GetEntries(to)[i];
    if (const auto found = find_field(fields, StructType::GetChildName(to.GetType(), i)); found != fields.end()) {
      cast_nested(*duckdb::StructVector::GetEntries(from)[found - fields.begin()], field, count, cast);
    } else {
      field.Reference(duckdb::Value(field.GetType()));
      field.Flatten(count);
    }
  }
}

bool holds_every_value(const LogicalType& to, const LogicalType& from) {
  return to == from || to == LogicalType::VARCHAR || (to.IsIntegral() && from.IsIntegral()) ||
         (to == LogicalType::DOUBLE && from.IsNumeric() && duckdb::GetTypeIdSize(from.InternalType()) <= 4);
}

}  // namespace

LogicalType wider_type(const LogicalType& first, const LogicalType& second) {
  if (first == second) {
    return first;
  }
  const auto both_are = [&](Id id) { return first.id() == id && second.id() == id; };
  if (both_are(Id::LIST)) {
    return LogicalType::LIST(wider_type(duckdb::ListType::GetChildType(first), duckdb::ListType::GetChildType(second)));
  }
  if (both_are(Id::MAP)) {
    return LogicalType::MAP(wider_type(duckdb::MapType::KeyType(first), duckdb::MapType::KeyType(second)),
                            wider_type(duckdb::MapType::ValueType(first), duckdb::MapType::ValueType(second)));
  }
  if (both_are(Id::STRUCT)) {
    auto fields = StructType::GetChildTypes(first);
    for (const auto& [name, type] : StructType::GetChildTypes(second)) {
      if (const auto found = find_field(fields, name); found != fields.end()) {
        found->second = wider_type(found->second, type);
      } else {
        fields.emplace_back(name, type);
      }
    }
    return LogicalType::STRUCT(std::move(fields));
  }
  // A writer that saw only NULLs has had to make a type up, and it is never a nested one.
  if (first.IsNested() != second.IsNested()) {
    return first.IsNested() ? first : second;
  }
  const LogicalType widest = LogicalType::ForceMaxLogicalType(first, second);
  const auto fits_float = [](const LogicalType& type) {
    return type == LogicalType::FLOAT ||
           (type.id() != Id::DECIMAL && duckdb::GetTypeIdSize(type.InternalType()) <= 2) || type.id() == Id::SQLNULL;
  };
  return widest == LogicalType::FLOAT && !(fits_float(first) && fits_float(second)) ? LogicalType::DOUBLE : widest;
}

duckdb::unique_ptr<duckdb::Expression> cast_values(duckdb::unique_ptr<duckdb::Expression> input,
                                                   const LogicalType& type, ValueCast cast) {
  duckdb::ScalarFunction function(
      "cast_values", {input->return_type}, type,
      [cast = std::move(cast)](duckdb::DataChunk& in, duckdb::ExpressionState&, Vector& out) {
        cast_nested(in.data[0], out, in.size(), cast);
      });
  function.SetFallible();
  duckdb::vector<duckdb::unique_ptr<duckdb::Expression>> arguments;
  arguments.push_back(std::move(input));
  return duckdb::make_uniq<duckdb::BoundFunctionExpression>(type, std::move(function), std::move(arguments), nullptr);
}

ValueCast exact_cast(duckdb::ClientContext& client, std::string file, std::string column) {
  return [&client, file = std::move(file), column = std::move(column)](Vector& from, Vector& to, idx_t count) {
    std::string error;
    const bool was_cast = duckdb::VectorOperations::TryCast(client, from, to, count, &error);
    if (was_cast && holds_every_value(to.GetType(), from.GetType())) {
      return;
    }
    // A value is unchanged if it survives the way back. One that fails either cast is NULL by then.
    Vector back(from.GetType(), count);
    static_cast<void>(duckdb::VectorOperations::TryCast(client, to, back, count, &error));
    duckdb::SelectionVector changed(count);
    if (duckdb::VectorOperations::DistinctFrom(from, back, nullptr, count, &changed, nullptr) == 0) {
      return;
    }
    throw duckdb::ConversionException(std::format(
        R"(The column {} is read as {}, which cannot hold exactly the {} {} in "{}". Use union_by_name = true, or if )"
        "that is on, read the files apart and cast them to one type.",
        quote_name(column), to.GetType().ToString(), from.GetType().ToString(),
        from.GetValue(changed.get_index(0)).ToString(), file));
  };
}

}  // namespace merganser
