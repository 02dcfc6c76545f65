// Putting code of ours around DuckDB's built-in casts.
#pragma once

#include "duckdb/common/operator/cast_operators.hpp"
#include "duckdb/common/vector_operations/unary_executor.hpp"
#include "duckdb/function/cast/cast_function_set.hpp"
#include "duckdb/function/cast_rules.hpp"
#include "duckdb/main/extension/extension_loader.hpp"

namespace merganser {

// One batch of a cast. `original` is DuckDB's function for the same two types, and takes the same `parameters`.
struct CastCall {
  duckdb::Vector& source;
  duckdb::Vector& result;
  duckdb::idx_t count;
  duckdb::CastParameters& parameters;
  duckdb::cast_function_t original;

  [[nodiscard]] bool run_original() const { return original(source, result, count, parameters); }
};

// Returns whether every value was converted.
using CastWrapper = bool (*)(const CastCall& cast);

// `convert` gives the value, or throws. Under TRY_CAST the row is then NULL.
template <class Source, class Target>
bool convert_each(const CastCall& cast, const auto& convert) {
  bool converted_all = true;
  duckdb::UnaryExecutor::ExecuteWithNulls<Source, Target>(
      cast.source, cast.result, cast.count, [&](Source value, duckdb::ValidityMask& validity, duckdb::idx_t row) {
        try {
          return convert(value);
        } catch (const duckdb::Exception& error) {
          if (cast.parameters.error_message == nullptr) {
            throw;
          }
          duckdb::HandleCastError::AssignError(duckdb::ErrorData(error).RawMessage(), cast.parameters);
          converted_all = false;
          validity.SetInvalid(row);
          return Target();
        }
      });
  return converted_all;
}

namespace cast_edits {

struct Original : duckdb::BoundCastData {
  explicit Original(duckdb::BoundCastInfo bound) : cast(std::move(bound)) {}

  [[nodiscard]] duckdb::unique_ptr<BoundCastData> Copy() const override {
    return duckdb::make_uniq<Original>(cast.Copy());
  }

  duckdb::BoundCastInfo cast;
};

inline duckdb::unique_ptr<duckdb::FunctionLocalState> start_original(duckdb::CastLocalStateParameters& parameters) {
  const duckdb::BoundCastInfo& original = parameters.cast_data->Cast<Original>().cast;
  duckdb::CastLocalStateParameters inner(parameters, original.cast_data.get());
  return original.init_local_state != nullptr ? original.init_local_state(inner) : nullptr;
}

template <CastWrapper Wrapper>
bool run_wrapper(duckdb::Vector& source, duckdb::Vector& result, duckdb::idx_t count,
                 duckdb::CastParameters& parameters) {
  const duckdb::BoundCastInfo& original = parameters.cast_data->Cast<Original>().cast;
  duckdb::CastParameters inner = parameters;
  inner.cast_data = original.cast_data.get();
  return Wrapper(
      {.source = source, .result = result, .count = count, .parameters = inner, .original = original.function});
}

template <CastWrapper Wrapper>
duckdb::BoundCastInfo bind_wrapper(duckdb::BindCastInput& input, const duckdb::LogicalType& source,
                                   const duckdb::LogicalType& target) {
  auto original = duckdb::make_uniq<Original>(duckdb::DefaultCasts::GetDefaultCastFunction(input, source, target));
  return {run_wrapper<Wrapper>, std::move(original), start_original};
}

}  // namespace cast_edits

// A nested type with ANY for its child stands for all of its kind. Whether the cast is implicit does not change.
template <CastWrapper Wrapper>
void wrap_cast(duckdb::ExtensionLoader& catalog, const duckdb::LogicalType& source, const duckdb::LogicalType& target) {
  catalog.RegisterCastFunction(source, target, cast_edits::bind_wrapper<Wrapper>,
                               duckdb::CastRules::ImplicitCast(source, target));
}

}  // namespace merganser
