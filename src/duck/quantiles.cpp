#include "duck/quantiles.h"

#include "core_functions/aggregate/quantile_sort_tree.hpp"
#include "t_digest.hpp"

namespace merganser {
namespace {

using duckdb::AggregateInputData;
using duckdb::BoundAggregateExpression;
using duckdb::idx_t;
using duckdb::QuantileBindData;
using duckdb::Vector;
using duckdb_tdigest::Centroid;

// The layout of approx_quantile's state, and the compression that it gives a digest.
struct DigestState {
  duckdb_tdigest::TDigest* digest;
  idx_t count;
};
constexpr double kDigestCompression = 100;

// The quantile `fraction` of two values lies that far between them, so DuckDB's own function does the rounding.
duckdb::Value interpolate(const BoundAggregateExpression& call, const duckdb::Value& low, const duckdb::Value& high,
                          double fraction) {
  const duckdb::AggregateFunction& function = call.function;
  QuantileBindData quantile(duckdb::Value::DOUBLE(fraction));
  duckdb::ArenaAllocator arena(duckdb::Allocator::DefaultAllocator());
  AggregateInputData input(&quantile, arena);
  duckdb::data_ptr_t state = arena.AllocateAligned(function.state_size(function));
  function.initialize(function, state);
  Vector states(duckdb::Value::POINTER(reinterpret_cast<std::uintptr_t>(state)));
  for (const duckdb::Value* value : {&low, &high}) {
    Vector argument(*value);
    function.update(&argument, input, 1, states, 1);
  }
  Vector result(call.return_type);
  function.finalize(states, input, result, 1, 0);
  function.destructor(states, input, 1);
  const duckdb::Value value = result.GetValue(0);
  return call.return_type.IsNested() ? duckdb::ListValue::GetChildren(value)[0] : value;
}

void finalize_as_centroids(Vector& states, AggregateInputData& /*input*/, Vector& result, idx_t count, idx_t offset) {
  Vector flat(states);
  flat.Flatten(count);
  for (idx_t i = 0; i < count; ++i) {
    std::vector<Centroid> centroids;
    if (const duckdb_tdigest::TDigest* digest = duckdb::FlatVector::GetData<DigestState*>(flat)[i]->digest) {
      centroids = digest->processed();
      centroids.insert(centroids.end(), digest->unprocessed().begin(), digest->unprocessed().end());
    }
    duckdb::FlatVector::GetData<duckdb::string_t>(result)[offset + i] = duckdb::StringVector::AddStringOrBlob(
        result, reinterpret_cast<const char*>(centroids.data()), centroids.size() * sizeof(Centroid));
  }
}

void add_centroids(Vector* inputs, AggregateInputData& /*input*/, idx_t /*input_count*/, duckdb::data_ptr_t raw_state,
                   idx_t count) {
  auto& state = *reinterpret_cast<DigestState*>(raw_state);
  inputs[0].Flatten(count);
  for (const duckdb::string_t& blob : std::span(duckdb::FlatVector::GetData<duckdb::string_t>(inputs[0]), count)) {
    for (std::size_t at = 0; at + sizeof(Centroid) <= blob.GetSize(); at += sizeof(Centroid)) {
      const auto centroid = duckdb::Load<Centroid>(duckdb::const_data_ptr_cast(blob.GetData() + at));
      if (state.digest == nullptr) {
        state.digest = new duckdb_tdigest::TDigest(kDigestCompression);  // The aggregate's own destructor frees it.
      }
      state.digest->add(centroid.mean(), centroid.weight());
      state.count += static_cast<idx_t>(centroid.weight());
    }
  }
}

}  // namespace

bool is_exact_quantile(const BoundAggregateExpression& call) {
  using enum duckdb::LogicalTypeId;
  const std::string& name = call.function.name;
  if ((name != "median" && name != "quantile_cont" && name != "quantile_disc" && name != "quantile") ||
      call.IsDistinct() || call.order_bys || call.children.size() != 1) {
    return false;
  }
  const duckdb::LogicalType& type = call.children[0]->return_type;
  const bool is_moment = type.id() == DATE || type.id() == TIMESTAMP || type.id() == TIMESTAMP_TZ;
  const auto& bound = call.bind_info->Cast<QuantileBindData>();
  return (type.IsNumeric() || is_moment) && !type.HasAlias() && !bound.desc && !bound.quantiles.empty();
}

std::vector<double> fractions_of(const BoundAggregateExpression& call) {
  std::vector<double> fractions;
  for (const duckdb::QuantileValue& quantile : call.bind_info->Cast<QuantileBindData>().quantiles) {
    fractions.push_back(quantile.dbl);
  }
  return fractions;
}

duckdb::Value quantile_from_ranks(const BoundAggregateExpression& call, idx_t count,
                                  const std::function<duckdb::Value(idx_t)>& value_at) {
  if (count == 0) {
    return duckdb::Value(call.return_type);
  }
  const bool interpolates = call.function.name == "median" || call.function.name == "quantile_cont";
  duckdb::vector<duckdb::Value> results;
  for (const duckdb::QuantileValue& quantile : call.bind_info->Cast<QuantileBindData>().quantiles) {
    if (!interpolates) {
      results.push_back(value_at(duckdb::QuantileInterpolator<true>::Index(quantile, count)));
      continue;
    }
    const duckdb::QuantileInterpolator<false> ranks(quantile, count, /*desc_p=*/false);
    const duckdb::Value low = value_at(ranks.FRN);
    results.push_back(interpolate(call, low, value_at(ranks.CRN), ranks.RN - static_cast<double>(ranks.FRN)));
  }
  return call.return_type.IsNested()
             ? duckdb::Value::LIST(duckdb::ListType::GetChildType(call.return_type), std::move(results))
             : results[0];
}

bool keeps_digest(const BoundAggregateExpression& call) {
  return call.function.name == "approx_quantile" && !call.order_bys && call.function.simple_update != nullptr &&
         call.function.state_size(call.function) == sizeof(DigestState);
}

void emit_digest(BoundAggregateExpression& call) {
  call.function.finalize = finalize_as_centroids;
  call.function.SetReturnType(duckdb::LogicalType::BLOB);
  call.return_type = duckdb::LogicalType::BLOB;
}

// Only an aggregate with no groups is split so, and that calls simple_update alone.
void take_digests(BoundAggregateExpression& call, idx_t digest_column) {
  call.function.update = nullptr;
  call.function.simple_update = add_centroids;
  call.function.arguments = {duckdb::LogicalType::BLOB};
  call.children.clear();
  call.children.push_back(
      duckdb::make_uniq<duckdb::BoundReferenceExpression>(duckdb::LogicalType::BLOB, digest_column));
}

}  // namespace merganser
