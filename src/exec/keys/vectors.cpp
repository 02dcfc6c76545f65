#include "exec/keys/vectors.h"

#include "exec/keys/bit_bytes.h"

namespace merganser {
namespace {

class SharedBytes : public duckdb::VectorBuffer {
 public:
  explicit SharedBytes(std::shared_ptr<const void> bytes)
      : VectorBuffer(duckdb::VectorBufferType::OPAQUE_BUFFER), bytes_(std::move(bytes)) {}

 private:
  std::shared_ptr<const void> bytes_;
};

}  // namespace

duckdb::buffer_ptr<duckdb::VectorBuffer> keeping_alive(std::shared_ptr<const void> bytes) {
  return duckdb::make_buffer<SharedBytes>(std::move(bytes));
}

bool find_nulls(const UnifiedVectorFormat& column, const std::uint32_t* rows, idx_t count, std::uint8_t* nulls) {
  if (column.validity.AllValid()) {
    return false;
  }
  const std::uint64_t* words = column.validity.GetData();
  const auto* valid = reinterpret_cast<const std::uint8_t*>(words);
  std::uint64_t any = 0;
  idx_t i = 0;
  if (rows == nullptr && column.sel->data() == nullptr) {
    for (; i + 8 <= count; i += 8) {
      const std::uint64_t eight = bits_to_bytes(valid[i / 8] ^ 0xFFU);
      store(nulls + i, eight);
      any |= eight;
    }
  }
  const std::uint32_t* sel = column.sel->data();
  for (; i < count; ++i) {
    const idx_t row = rows != nullptr ? rows[i] : i;
    const idx_t at = sel != nullptr ? sel[row] : row;
    const std::uint64_t is_null = (~words[at / 64] >> (at % 64)) & 1;
    nulls[i] = is_null;
    any |= is_null;
  }
  return any != 0;
}

void apply_nulls(const std::uint8_t* nulls, idx_t count, Vector& column) {
  if (std::memchr(nulls, 1, count) == nullptr) {
    return;
  }
  auto& validity = FlatVector::Validity(column);
  validity.Initialize(kBatchRows);
  auto* valid = reinterpret_cast<std::uint8_t*>(validity.GetData());
  idx_t i = 0;
  for (; i + 8 <= count; i += 8) {
    valid[i / 8] = ~bytes_to_bits(load<std::uint64_t>(nulls + i));
  }
  for (; i < count; ++i) {
    if (nulls[i] != 0) {
      validity.SetInvalidUnsafe(i);
    }
  }
}

void set_all_null(Vector& column) {
  column.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
  duckdb::ConstantVector::SetNull(column, true);
}

}  // namespace merganser
