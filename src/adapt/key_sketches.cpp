#include "adapt/key_sketches.h"

#include <cmath>
#include <numeric>

#include "base/wire.h"

namespace merganser::adapt {
namespace {

constexpr auto kRegisterCount = static_cast<double>(KeySketch::kRegisters);
// A distinct count of at least this share of the rows is within three standard errors of the row count, so the column
// is taken to be unique.
constexpr double kUniqueShare = 0.93;

double dot_product(const std::vector<double>& a, const std::vector<double>& b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

std::uint64_t KeySketch::total_rows() const { return std::reduce(rows.begin(), rows.end()); }

double KeySketch::distinct() const {
  double inverse_sum = 0;
  for (const std::uint8_t rank : ranks) {
    inverse_sum += std::ldexp(1.0, -rank);
  }
  const double bias = 0.7213 / (1 + (1.079 / kRegisterCount));
  double estimate = bias * kRegisterCount * kRegisterCount / inverse_sum;
  // When there are few values, the number of unused registers gives the better estimate.
  const auto unused = static_cast<double>(std::ranges::count(ranks, 0));
  if (estimate <= 2.5 * kRegisterCount && unused > 0) {
    estimate = kRegisterCount * std::log(kRegisterCount / unused);
  }
  const auto total = static_cast<double>(total_rows());
  return estimate >= kUniqueShare * total ? total : estimate;
}

void KeySketch::fold(const KeySketch& other) {
  for (std::size_t i = 0; i < kRegisters; ++i) {
    ranks[i] = std::max(ranks[i], other.ranks[i]);
    rows[i] += other.rows[i];
  }
  bounds.fold(other.bounds);
}

void KeySketch::check_lengths() const {
  if (ranks.size() != kRegisters || rows.size() != kRegisters) {
    throw DecodeError("A key's sketch has the wrong size");
  }
}

void KeySketches::fold(const KeySketches& other) {
  if (columns.size() != other.columns.size()) {
    throw DecodeError("Two summaries sketch different numbers of keys");
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    columns[i].fold(other.columns[i]);
  }
}

KeySpread::KeySpread(const KeySketch& sketch) {
  const auto total = static_cast<double>(sketch.total_rows());
  if (total == 0) {
    return;
  }
  excess_.reserve(sketch.rows.size());
  for (const std::uint64_t rows : sketch.rows) {
    excess_.push_back((static_cast<double>(rows) / total) - (1 / kRegisterCount));
  }
  self_overlap_ = dot_product(excess_, excess_);
}

// Different values that share a register cancel out on average, as in an AGMS sketch (Alon et al., 1999).
double KeySpread::overlap(const KeySpread& other) const {
  if (excess_.empty() || other.excess_.empty()) {
    return 0;
  }
  const double standard_error = std::sqrt(self_overlap_ * other.self_overlap_ / kRegisterCount);
  return std::max(0.0, dot_product(excess_, other.excess_) - (3 * standard_error));
}

}  // namespace merganser::adapt
