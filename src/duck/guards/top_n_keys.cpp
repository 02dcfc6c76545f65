// DuckDB's top-N compares rows with its current bound by slicing their keys, which corrupts a struct or list that is
// already a slice. So such a key is replaced by its sort key, which is a plain string.
#include "duck/guards/guard_list.h"

namespace merganser {

void guard_top_n_keys(duckdb::ClientContext& client, OperatorPtr& plan) {
  for_each_operator(plan, [&](OperatorPtr& op) {
    if (op->type != OperatorType::LOGICAL_TOP_N) {
      return;
    }
    for (duckdb::BoundOrderByNode& order : op->Cast<duckdb::LogicalTopN>().orders) {
      if (!order.expression->return_type.IsNested()) {
        continue;
      }
      order.expression = sort_key_of(client, std::move(order.expression), order.GetOrderModifier().c_str());
      order.type = duckdb::OrderType::ASCENDING;
    }
  });
}

}  // namespace merganser
