#include "adapt/counters.h"

#include <algorithm>
#include <functional>

namespace merganser::adapt {
namespace {

// Counters are encoded as LEB128: each byte holds seven bits, the lowest first, and every byte but the last has its top
// bit set.
constexpr unsigned kBitsPerByte = 7, kMore = 0x80;

std::uint64_t read_varint(ByteSpan& bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += kBitsPerByte) {
    const std::uint64_t byte = bytes.front();
    bytes = bytes.subspan(1);
    value |= (byte % kMore) << shift;
    if (byte < kMore) {
      return value;
    }
  }
  throw DecodeError("A counter is cut short or too long");
}

}  // namespace

void Counters::fold(const Counters& other) {
  if (values_.size() != other.values_.size()) {
    throw DecodeError("Two lists of counters differ in length");
  }
  std::ranges::transform(values_, other.values_, values_.begin(), std::plus{});
}

void Counters::fields(wire::Writer& out) const {
  Bytes packed;
  packed.reserve(values_.size() * 2);
  for (std::uint64_t value : values_) {
    for (; value >= kMore; value >>= kBitsPerByte) {
      packed.push_back(static_cast<std::uint8_t>(value | kMore));
    }
    packed.push_back(static_cast<std::uint8_t>(value));
  }
  out(packed);
}

void Counters::fields(wire::Reader& in) {
  Bytes packed;
  in(packed);
  ByteSpan rest = packed;
  for (std::uint64_t& value : values_) {
    value = read_varint(rest);
  }
  if (!rest.empty()) {
    throw DecodeError("A list of counters is too long");
  }
}

}  // namespace merganser::adapt
