// The DuckDB types and the vector helpers that our kernels share.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <type_traits>

#include "duckdb/common/types/data_chunk.hpp"
#include "duckdb/common/types/vector.hpp"

namespace merganser {

using duckdb::DataChunk;
using duckdb::FlatVector;
using duckdb::idx_t;
using duckdb::LogicalType;
using duckdb::PhysicalType;
using duckdb::SelectionVector;
using duckdb::string_t;
using duckdb::UnifiedVectorFormat;
using duckdb::Vector;
using Types = duckdb::vector<LogicalType>;

inline constexpr idx_t kBatchRows = STANDARD_VECTOR_SIZE;

template <class T>
using Batch = std::array<T, kBatchRows>;

template <class T>
T load(const std::uint8_t* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

template <class T>
void store(std::uint8_t* at, const T& value) {
  std::memcpy(at, &value, sizeof value);
}

struct Bits128 {
  std::uint64_t low;
  std::uint64_t high;
};

// Calls `copy` with a value of a plain type that is `width` bytes wide, so that the loop in `copy` moves whole values.
template <class Copy>
void with_width(std::size_t width, Copy&& copy) {
  switch (width) {
    case 1:
      return copy(std::uint8_t{});
    case 2:
      return copy(std::uint16_t{});
    case 4:
      return copy(std::uint32_t{});
    case 8:
      return copy(std::uint64_t{});
    case 16:
      return copy(Bits128{});
    default:
      throw duckdb::InternalException("No column is %llu bytes wide", width);
  }
}

template <class T>
void gather(const T* __restrict from, const std::uint32_t* __restrict rows, std::size_t count, T* __restrict to) {
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i) {
    to[i] = from[rows[i]];
  }
}

// Calls `use(i, value)` for the first `count` values, or for those that `rows` names. For a NULL, `value` is arbitrary.
template <class T, class Use>
void for_each_value(const UnifiedVectorFormat& column, const std::uint32_t* rows, idx_t count, Use&& use) {
  const auto* values = reinterpret_cast<const T*>(column.data);
  const std::uint32_t* sel = column.sel->data();
  if (sel != nullptr && rows != nullptr) {
    for (idx_t i = 0; i < count; ++i) {
      use(i, values[sel[rows[i]]]);
    }
  } else if (const std::uint32_t* index = sel != nullptr ? sel : rows; index != nullptr) {
    for (idx_t i = 0; i < count; ++i) {
      use(i, values[index[i]]);
    }
  } else {
    for (idx_t i = 0; i < count; ++i) {
      use(i, values[i]);
    }
  }
}

// Prefetches into the second-level cache, which can wait for more lines at once than the first-level cache can. A miss
// then costs 5 ns instead of 8.
inline void prefetch(const void* address) { __builtin_prefetch(address, 0, 2); }
inline constexpr idx_t kPrefetchDistance = 64;

// Compares a word at a time, because most keys are too short to repay a call of memcmp.
inline bool same_bytes(const string_t& a, const string_t& b) {
  constexpr std::size_t kWord = sizeof(std::uint64_t);
  const auto differ = [](const void* x, const void* y, std::size_t at) {
    return load<std::uint64_t>(static_cast<const std::uint8_t*>(x) + at) ^
           load<std::uint64_t>(static_cast<const std::uint8_t*>(y) + at);
  };
  if (differ(&a, &b, 0) != 0) {
    return false;  // the length and the first bytes
  }
  if (a.IsInlined()) {
    return differ(&a, &b, kWord) == 0;
  }
  std::uint64_t difference = differ(a.GetPointer(), b.GetPointer(), a.GetSize() - kWord);
  for (std::size_t at = string_t::PREFIX_LENGTH; at + kWord < a.GetSize(); at += kWord) {
    difference |= differ(a.GetPointer(), b.GetPointer(), at);
  }
  return difference == 0;
}

// Writes 1 for each NULL and 0 for the rest. Returns false, and may write nothing, if there is no NULL.
bool find_nulls(const UnifiedVectorFormat& column, const std::uint32_t* rows, idx_t count, std::uint8_t* nulls);

// Sets a flat vector's validity from `nulls`, which has one byte for each row: 1 for NULL, and otherwise 0.
void apply_nulls(const std::uint8_t* nulls, idx_t count, Vector& column);

void set_all_null(Vector& column);

// Returns a buffer that keeps `bytes` alive. Attach it to a vector that points into `bytes`, since an operator may keep
// the vector after the vector's maker is gone.
[[nodiscard]] duckdb::buffer_ptr<duckdb::VectorBuffer> keeping_alive(std::shared_ptr<const void> bytes);

}  // namespace merganser
