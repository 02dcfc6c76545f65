#include "exec/group/checked_arithmetic.h"

#include <bit>
#include <cmath>
#include <limits>

#include "duckdb/common/types/cast_helpers.hpp"
#include "duckdb/common/types/decimal.hpp"
#include "duckdb/planner/expression/bound_constant_expression.hpp"
#include "exec/keys/vectors.h"

namespace merganser {
namespace {

using duckdb::VectorType;

// Each operation returns the wrapped result, and sets bits of `overflow` if that may not be the true result.
struct Add {
  template <class T, class U = std::make_unsigned_t<T>>
  static T apply(T a, T b, T& overflow) {
    const auto sum = static_cast<T>(static_cast<U>(a) + static_cast<U>(b));
    overflow |= ((a ^ sum) & (b ^ sum)) & std::numeric_limits<T>::min();
    return sum;
  }
};

struct Subtract {
  template <class T, class U = std::make_unsigned_t<T>>
  static T apply(T a, T b, T& overflow) {
    const auto difference = static_cast<T>(static_cast<U>(a) - static_cast<U>(b));
    overflow |= ((a ^ b) & (a ^ difference)) & std::numeric_limits<T>::min();
    return difference;
  }
};

struct Multiply {
  static std::int32_t apply(std::int32_t a, std::int32_t b, std::int32_t& overflow) {
    // A float product is within a millionth of the true product, and it vectorises, which a 64-bit product does not.
    overflow |= static_cast<std::int32_t>(std::abs(static_cast<float>(a) * static_cast<float>(b)) > 2.147e9F);
    return static_cast<std::int32_t>(static_cast<std::uint32_t>(a) * static_cast<std::uint32_t>(b));
  }
  static std::int64_t apply(std::int64_t a, std::int64_t b, std::int64_t& overflow) {
    std::int64_t product = 0;
    overflow |= static_cast<std::int64_t>(__builtin_mul_overflow(a, b, &product));
    return product;
  }
};

// Returns the column's values as a plain array, with 0 for NULL. Adds the column's NULLs to `nulls`.
template <class T>
const T* flat_values(Vector& column, idx_t count, Batch<T>& scratch, Batch<std::uint8_t>& nulls, bool& has_nulls) {
  UnifiedVectorFormat format;
  column.ToUnifiedFormat(count, format);
  Batch<std::uint8_t> own_nulls;
  const bool own_has_nulls = find_nulls(format, nullptr, count, own_nulls.data());
  if (column.GetVectorType() == VectorType::FLAT_VECTOR && !own_has_nulls) {
    return FlatVector::GetData<T>(column);
  }
  if (column.GetVectorType() == VectorType::CONSTANT_VECTOR) {
    std::fill_n(scratch.data(), count, *duckdb::ConstantVector::GetData<T>(column));
  } else {
    for_each_value<T>(format, nullptr, count, [&](idx_t i, T value) { scratch[i] = value; });
  }
  if (!own_has_nulls) {
    return scratch.data();
  }
  if (!std::exchange(has_nulls, true)) {
    nulls.fill(0);
  }
  for (idx_t i = 0; i < count; ++i) {
    scratch[i] &= static_cast<T>(own_nulls[i]) - 1;
    nulls[i] |= own_nulls[i];
  }
  return scratch.data();
}

// Fills `result` and returns true, unless some value may lie outside ±limit. A limit of 0 stands for the type's own
// range.
template <class T, class Operation>
bool try_batch(DataChunk& arguments, T limit, Vector& result) {
  const idx_t count = arguments.size();
  if (count > kBatchRows || arguments.AllConstant()) {
    return false;
  }
  Batch<T> left_scratch;
  Batch<T> right_scratch;
  Batch<std::uint8_t> nulls;
  bool has_nulls = false;
  const T* __restrict left = flat_values(arguments.data[0], count, left_scratch, nulls, has_nulls);
  const T* __restrict right = flat_values(arguments.data[1], count, right_scratch, nulls, has_nulls);
  result.SetVectorType(VectorType::FLAT_VECTOR);
  T* __restrict out = FlatVector::GetData<T>(result);
  T overflow = 0;
  for (idx_t i = 0; i < count; ++i) {
    out[i] = Operation::apply(left[i], right[i], overflow);
  }
  // The OR of all the magnitudes is a cheap upper bound: it is at least the greatest magnitude less one.
  T magnitudes = 0;
  for (idx_t i = 0; limit != 0 && i < count; ++i) {
    magnitudes |= out[i] ^ (out[i] >> std::numeric_limits<T>::digits);
  }
  if (overflow != 0 || (limit != 0 && magnitudes >= limit)) {
    return false;
  }
  FlatVector::Validity(result).Reset(kBatchRows);
  if (has_nulls) {
    apply_nulls(nulls.data(), count, result);
  }
  return true;
}

template <class T, class Operation>
void swap_in(duckdb::BoundFunctionExpression& call) {
  const bool is_decimal = call.return_type.id() == duckdb::LogicalTypeId::DECIMAL;
  const T limit = is_decimal ? duckdb::NumericHelper::POWERS_OF_TEN[duckdb::DecimalWidth<T>::max] - 1 : 0;
  call.function.function = [limit, checked = call.function.function](DataChunk& arguments,
                                                                     duckdb::ExpressionState& state, Vector& result) {
    if (!try_batch<T, Operation>(arguments, limit, result)) {
      checked(arguments, state, result);
    }
  };
}

template <class Operation>
void swap_in_by_width(duckdb::BoundFunctionExpression& call) {
  if (call.return_type.InternalType() == PhysicalType::INT32) {
    swap_in<std::int32_t, Operation>(call);
  }
  if (call.return_type.InternalType() == PhysicalType::INT64) {
    swap_in<std::int64_t, Operation>(call);
  }
}

// Divides numbers from 0 to 2^31 - 1 by multiplying them (Granlund and Montgomery, 1994), which vectorises.
class SmallDivisor {
 public:
  explicit SmallDivisor(std::uint32_t divisor)
      : divisor_(divisor),
        shift_(31 + std::bit_width(divisor - 1)),
        reciprocal_(((std::uint64_t{1} << shift_) + divisor - 1) / divisor) {}

  [[nodiscard]] std::uint32_t quotient(std::uint32_t number) const {
    return (std::uint64_t{number} * reciprocal_) >> shift_;
  }
  [[nodiscard]] std::uint32_t remainder(std::uint32_t number) const { return number - (quotient(number) * divisor_); }

 private:
  std::uint32_t divisor_;
  unsigned shift_;
  std::uint32_t reciprocal_;
};

// Fills `result` and returns true, unless some number is negative or large.
template <class T, bool kRemainder>
bool try_division(DataChunk& arguments, SmallDivisor divisor, Vector& result) {
  const idx_t count = arguments.size();
  if (count > kBatchRows || arguments.AllConstant()) {
    return false;
  }
  Batch<T> scratch;
  Batch<std::uint8_t> nulls;
  bool has_nulls = false;
  const T* __restrict numbers = flat_values(arguments.data[0], count, scratch, nulls, has_nulls);
  result.SetVectorType(VectorType::FLAT_VECTOR);
  T* __restrict out = FlatVector::GetData<T>(result);
  T all_bits = 0;
  for (idx_t i = 0; i < count; ++i) {
    all_bits |= numbers[i];
    out[i] = kRemainder ? divisor.remainder(numbers[i]) : divisor.quotient(numbers[i]);
  }
  if (all_bits >> 31 != 0) {
    return false;
  }
  FlatVector::Validity(result).Reset(kBatchRows);
  if (has_nulls) {
    apply_nulls(nulls.data(), count, result);
  }
  return true;
}

template <bool kRemainder>
void swap_in_division(duckdb::BoundFunctionExpression& call) {
  const bool is_narrow = call.return_type.id() == duckdb::LogicalTypeId::INTEGER;
  const auto* divisor = dynamic_cast<const duckdb::BoundConstantExpression*>(call.children[1].get());
  if ((!is_narrow && call.return_type.id() != duckdb::LogicalTypeId::BIGINT) || divisor == nullptr ||
      divisor->value.IsNull() || divisor->value < 1 || divisor->value > INT32_MAX) {
    return;
  }
  call.function.function =
      [divide = is_narrow ? try_division<std::int32_t, kRemainder> : try_division<std::int64_t, kRemainder>,
       by = SmallDivisor(divisor->value.GetValue<std::uint32_t>()),
       checked = call.function.function](DataChunk& arguments, duckdb::ExpressionState& state, Vector& result) {
        if (!divide(arguments, by, result)) {
          checked(arguments, state, result);
        }
      };
}

}  // namespace

void use_batch_arithmetic(duckdb::BoundFunctionExpression& call) {
  const LogicalType& type = call.return_type;
  const auto is_alike = [&](const auto& operand) {
    return operand->return_type.id() == type.id() && operand->return_type.InternalType() == type.InternalType();
  };
  if (!type.IsNumeric() || call.children.size() != 2 || !std::ranges::all_of(call.children, is_alike)) {
    return;
  }
  if (call.function.name == "+") {
    swap_in_by_width<Add>(call);
  }
  if (call.function.name == "-") {
    swap_in_by_width<Subtract>(call);
  }
  if (call.function.name == "*") {
    swap_in_by_width<Multiply>(call);
  }
  if (call.function.name == "%") {
    swap_in_division<true>(call);
  }
  if (call.function.name == "//") {
    swap_in_division<false>(call);
  }
}

}  // namespace merganser
