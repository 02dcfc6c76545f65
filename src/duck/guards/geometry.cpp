// Guards geometries that DuckDB prints wrongly, or filters by statistics that do not cover them.
#include <bit>
#include <string_view>

#include "duck/cast_edits.h"
#include "duck/function_edits.h"
#include "duck/guards/guard_list.h"
#include "duckdb/common/types/geometry.hpp"

namespace merganser {
namespace {

using duckdb::string_t;
using duckdb::Vector;

// DuckDB drops the last zero of a coordinate, even from an exponent: 1e+20 becomes 1e+2. An exponent has lost its zero
// if it has only one digit, or if the geometry does not hold the number that was printed.
string_t geometry_text(Vector& result, string_t geometry) {
  const std::string_view bytes(geometry.GetData(), geometry.GetSize());
  const string_t printed = duckdb::Geometry::ToString(result, geometry);
  std::string text = printed.GetString();
  for (std::size_t e = text.find('e'); e != std::string::npos; e = text.find('e', e + 1)) {
    const std::size_t begin = text.find_last_of("( ", e) + 1;
    const std::size_t end = text.find_first_of(" ,)", e);
    const auto number = std::bit_cast<std::array<char, sizeof(double)>>(std::strtod(&text[begin], nullptr));
    if (end - e == std::string_view("e+2").size() || bytes.find(number.data(), 0, number.size()) == std::string::npos) {
      text.insert(end, "0");
    }
  }
  return text.size() == printed.GetSize() ? printed : duckdb::StringVector::AddString(result, text);
}

void write_geometries(Vector& geometries, Vector& result, duckdb::idx_t count) {
  duckdb::UnaryExecutor::Execute<string_t, string_t>(
      geometries, result, count, [&](string_t geometry) { return geometry_text(result, geometry); });
}

bool geometry_to_text(const CastCall& cast) {
  write_geometries(cast.source, cast.result, cast.count);
  return true;
}

}  // namespace

void guard_geometry_text(duckdb::ExtensionLoader& catalog) {
  wrap_cast<geometry_to_text>(catalog, duckdb::LogicalType::GEOMETRY(), duckdb::LogicalType::VARCHAR);
  for_each_overload(catalog, {"st_astext", "st_aswkt"}, [](duckdb::ScalarFunction& function) {
    function.SetFunctionCallback([](duckdb::DataChunk& arguments, duckdb::ExpressionState&, Vector& result) {
      write_geometries(arguments.data[0], result, arguments.size());
    });
  });
}

// If a row group's bounding box lies inside the filter's box, DuckDB's scan does not test the rows, although NULL and
// empty geometries should not pass. The scan does so only if the filter is the bare call, so the call is wrapped in a
// COALESCE.
void guard_geometry_filters(duckdb::Binder& /*binder*/, OperatorPtr& plan) {
  for_each_operator(plan, [](OperatorPtr& op) {
    for_each_expression(*op, [](ExpressionPtr& expression) {
      const auto* call = as_call(*expression);
      if (call == nullptr || call->children.empty()) {
        return;
      }
      if (call->children[0]->return_type.id() != duckdb::LogicalTypeId::GEOMETRY) {
        return;
      }
      if (call->function.name != "&&" && !duckdb::StringUtil::CIEquals(call->function.name, "st_intersects_extent")) {
        return;
      }
      auto same = duckdb::make_uniq<duckdb::BoundOperatorExpression>(duckdb::ExpressionType::OPERATOR_COALESCE,
                                                                     duckdb::LogicalType::BOOLEAN);
      same->children = expression_list(std::move(expression), constant(duckdb::Value(duckdb::LogicalType::BOOLEAN)));
      expression = std::move(same);
    });
  });
}

}  // namespace merganser
