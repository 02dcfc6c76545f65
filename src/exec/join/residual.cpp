#include "exec/join/residual.h"

#include <numeric>

namespace merganser {
namespace {

// With fewer probe rows than this, the nested loop tests one probe row at a time against a batch of build rows.
constexpr idx_t kFewProbeRows = 256;

// The value goes through a fresh vector, because a vector that is given a struct value keeps its earlier NULL flag.
void repeat_row(const Vector& column, idx_t row, Vector& target) { target.Reference(Vector(column.GetValue(row))); }

}  // namespace

Residual::Residual(duckdb::ClientContext& client, const JoinShape& shape) : shape_(shape), executor_(client) {
  if (!shape.residual) {
    return;
  }
  executor_.AddExpression(*shape.residual);
  Types types = shape.probe_types;
  types.insert(types.end(), shape.build_types.begin(), shape.build_types.end());
  both_sides_.InitializeEmpty(types);
  if (!shape.residual_build_columns.empty()) {
    gathered_.Initialize(client, shape.residual_build_types());
  }
}

void Residual::start(const JoinTable& table, DataChunk& probe) {
  table_ = &table;
  probe_ = &probe;
  build_row_ = probe_row_ = 0;
}

void Residual::gather_build(const std::uint32_t* rows, idx_t count) {
  gathered_.Reset();
  for (std::size_t i = 0; i < gathered_.ColumnCount(); ++i) {
    const std::uint32_t column = shape_.residual_build_columns[i];
    table_->gather(column, rows, count, gathered_.data[i]);
    Vector& target = both_sides_.data[shape_.probe_types.size() + column];
    if (count == 1) {
      repeat_row(gathered_.data[i], 0, target);
    } else {
      target.Reference(gathered_.data[i]);
    }
  }
}

idx_t Residual::select(idx_t count, std::uint32_t* passed) {
  if (!shape_.residual) {
    std::iota(passed, passed + count, 0);
    return count;
  }
  pairs_tested_ += count;
  both_sides_.SetCardinality(count);
  SelectionVector selection(passed);
  const idx_t kept = executor_.SelectExpression(both_sides_, selection);
  // An OR yields the rows of each branch in turn, so the positions may be out of order.
  if (!std::is_sorted(passed, passed + kept)) {
    std::sort(passed, passed + kept);
  }
  return kept;
}

void Residual::filter(Pairs& pairs) {
  if (!shape_.residual || pairs.count == 0) {
    return;
  }
  const SelectionVector probe_rows(pairs.probe.data());
  for (const std::uint32_t column : shape_.residual_probe_columns) {
    both_sides_.data[column].Slice(probe_->data[column], probe_rows, pairs.count);
  }
  gather_build(pairs.build.data(), pairs.count);
  Batch<std::uint32_t> passed;
  pairs.keep(passed.data(), select(pairs.count, passed.data()));
}

void Residual::next_pairs(Pairs& pairs) {
  if (probe_->size() < kFewProbeRows && probe_->size() < table_->row_count()) {
    return test_one_probe_row(pairs);
  }
  test_one_build_row(pairs);
}

void Residual::test_one_build_row(Pairs& pairs) {
  if (build_row_ == 0) {
    for (const std::uint32_t column : shape_.residual_probe_columns) {
      probe_->data[column].Flatten(probe_->size());
      both_sides_.data[column].Reference(probe_->data[column]);
    }
  }
  gather_build(&build_row_, 1);
  pairs.count = select(probe_->size(), pairs.probe.data());
  std::fill_n(pairs.build.data(), pairs.count, build_row_++);
}

void Residual::test_one_probe_row(Pairs& pairs) {
  const idx_t count = std::min<idx_t>(table_->row_count() - build_row_, kBatchRows);
  if (probe_row_ == 0) {
    std::iota(pairs.build.data(), pairs.build.data() + count, build_row_);
    gather_build(pairs.build.data(), count);
  }
  for (const std::uint32_t column : shape_.residual_probe_columns) {
    repeat_row(probe_->data[column], probe_row_, both_sides_.data[column]);
  }
  pairs.count = select(count, pairs.build.data());
  for (idx_t i = 0; i < pairs.count; ++i) {
    pairs.build[i] += build_row_;
  }
  std::fill_n(pairs.probe.data(), pairs.count, probe_row_);
  if (++probe_row_ < probe_->size()) {
    return;
  }
  probe_row_ = 0;
  build_row_ += count;
}

}  // namespace merganser
