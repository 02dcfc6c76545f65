#include "duck/constraint_failure.h"

#include "duckdb/main/extension/extension_loader.hpp"

namespace merganser {
namespace {

constexpr const char* kConstraintFailureName = "merganser_constraint_failure";

}  // namespace

void register_constraint_failure(duckdb::DatabaseInstance& database) {
  duckdb::ScalarFunction function(kConstraintFailureName, {duckdb::LogicalType::VARCHAR}, duckdb::LogicalType::SQLNULL,
                                  [](duckdb::DataChunk& arguments, duckdb::ExpressionState&, duckdb::Vector&) {
                                    if (arguments.size() > 0) {
                                      throw duckdb::ConstraintException(arguments.GetValue(0, 0).ToString());
                                    }
                                  });
  function.SetVolatile();
  function.SetFallible();
  function.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  duckdb::ExtensionLoader(database, "merganser").RegisterFunction(function);
}

ExpressionPtr constraint_failure(duckdb::ClientContext& client, ExpressionPtr message,
                                 const duckdb::LogicalType& type) {
  return duckdb::BoundCastExpression::AddCastToType(
      client, bind_call(client, kConstraintFailureName, expression_list(std::move(message))), type);
}

}  // namespace merganser
