#include "scan/parquet/plain_values.h"

#include "exec/keys/string_words.h"
#include "scan/parquet/page_errors.h"
#include "utf8proc_wrapper.hpp"

namespace merganser::parquet {
namespace {

constexpr std::size_t kLengthBytes = sizeof(std::uint32_t);

bool is_ascii(std::span<const std::uint8_t> bytes) {
  std::uint8_t all = 0;
  for (const std::uint8_t byte : bytes) {
    all |= byte;
  }
  return all < 0x80;
}

// Returns how many bytes of the page the strings took.
std::size_t read_strings(std::span<const std::uint8_t> bytes, std::size_t count, std::uint8_t* out) {
  std::size_t at = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const auto size = load<std::uint32_t>(bytes.data() + at);
    const std::size_t text = std::exchange(at, at + kLengthBytes + size) + kLengthBytes;
    require(at <= bytes.size());
    store(out + (i * sizeof(string_t)), string_words(reinterpret_cast<const char*>(bytes.data() + text), size));
  }
  return at;
}

}  // namespace

void take_plain(const LogicalType& type, std::span<const std::uint8_t>& bytes, std::size_t count, std::uint8_t* out) {
  if (type.InternalType() != PhysicalType::VARCHAR) {
    const std::size_t size = count * duckdb::GetTypeIdSize(type.InternalType());
    require(size <= bytes.size());
    std::memcpy(out, bytes.data(), size);
    bytes = bytes.subspan(size);
    return;
  }
  const std::size_t size = read_strings(bytes, count, out);
  if (type.id() == duckdb::LogicalTypeId::VARCHAR && !is_ascii(bytes.first(size))) {
    for (std::size_t i = 0; i < count; ++i) {
      const auto text = load<string_t>(out + (i * sizeof(string_t)));
      // Invalid UTF-8 is left to DuckDB's reader, whose error message shows the text.
      if (!duckdb::Utf8Proc::IsValid(text.GetData(), text.GetSize())) {
        throw Unsupported();
      }
    }
  }
  bytes = bytes.subspan(size);
}

}  // namespace merganser::parquet
