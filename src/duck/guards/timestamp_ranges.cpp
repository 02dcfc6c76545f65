// In a lateral join, once range() or generate_series() of timestamps has met an empty range, DuckDB takes every later
// range to be empty too. So this guard gives each input row a new state.
#include <atomic>

#include "duck/guards/guard_list.h"
#include "duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp"

namespace merganser {
namespace {

using duckdb::OperatorResultType;

struct RowByRowState : duckdb::LocalTableFunctionState {
  duckdb::idx_t row = 0;
  duckdb::DataChunk arguments;                                // the arguments of that row
  duckdb::unique_ptr<duckdb::LocalTableFunctionState> inner;  // null between rows
};

// DuckDB's callbacks, which are the same in every database.
template <bool IncludesEnd>
struct TimestampRange {
  static inline std::atomic<duckdb::table_function_init_local_t> start;
  static inline std::atomic<duckdb::table_in_out_function_t> produce;

  static OperatorResultType produce_by_row(duckdb::ExecutionContext& context, duckdb::TableFunctionInput& call,
                                           duckdb::DataChunk& rows, duckdb::DataChunk& out) {
    auto& state = call.local_state->Cast<RowByRowState>();
    for (; state.row < rows.size(); ++state.row) {
      if (!state.inner) {
        state.arguments.Destroy();
        state.arguments.InitializeEmpty(rows.GetTypes());
        state.arguments.Slice(rows, duckdb::SelectionVector(state.row, 1), 1);
        duckdb::TableFunctionInitInput unused(call.bind_data, duckdb::vector<duckdb::column_t>(), {}, nullptr);
        state.inner = start.load()(context, unused, nullptr);
      }
      duckdb::TableFunctionInput inner_call(call.bind_data, state.inner.get(), call.global_state);
      produce.load()(context, inner_call, state.arguments, out);
      if (out.size() > 0) {
        return OperatorResultType::HAVE_MORE_OUTPUT;
      }
      state.inner.reset();
    }
    state.row = 0;
    return OperatorResultType::NEED_MORE_INPUT;
  }

  static void guard(duckdb::TableFunctionSet& overloads) {
    for (duckdb::TableFunction& function : overloads.functions) {
      if (function.arguments[0].id() != duckdb::LogicalTypeId::TIMESTAMP) {
        continue;
      }
      start = function.init_local;
      produce = std::exchange(function.in_out_function, produce_by_row);
      function.init_local =
          [](duckdb::ExecutionContext&, duckdb::TableFunctionInitInput&,
             duckdb::GlobalTableFunctionState*) -> duckdb::unique_ptr<duckdb::LocalTableFunctionState> {
        return duckdb::make_uniq<RowByRowState>();
      };
    }
  }
};

}  // namespace

void guard_timestamp_ranges(duckdb::ExtensionLoader& catalog) {
  TimestampRange<false>::guard(catalog.GetTableFunction("range").functions);
  TimestampRange<true>::guard(catalog.GetTableFunction("generate_series").functions);
}

}  // namespace merganser
