// Converts between eight flags as the bits of one byte, and the same flags as the bytes of one word.
// For example, the bits 0b101 are the word 0x010001.
#pragma once

#include <cstdint>

namespace merganser {

inline constexpr std::uint64_t kLowBitOfEachByte = 0x0101010101010101;

[[nodiscard]] constexpr std::uint64_t bits_to_bytes(std::uint64_t bits) {
  // Byte i keeps bit i, and the addition carries that bit to the top of its byte.
  const std::uint64_t one_bit_a_byte = (bits * kLowBitOfEachByte) & 0x8040201008040201;
  return ((one_bit_a_byte + 0x7F7F7F7F7F7F7F7F) >> 7) & kLowBitOfEachByte;
}

[[nodiscard]] constexpr std::uint8_t bytes_to_bits(std::uint64_t bytes) {
  return ((bytes & kLowBitOfEachByte) * 0x0102040810204080) >> 56;
}

}  // namespace merganser
