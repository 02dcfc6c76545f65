// Loops over a batch's dictionary codes, in SIMD chosen at run time. Every array needs slack after its end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace merganser::parquet {

// Makes a bitmap of the rows that are present, among `count` from row `first` of a bitmap of NULLs. Returns how many.
std::size_t find_present(const std::uint8_t* nulls, std::size_t first, std::size_t count, std::uint64_t* present);

// These two return the largest code that they read.
std::uint32_t copy_codes(const std::uint32_t* codes, std::size_t count, std::uint32_t* out);
// Gives the codes in `dense` to the rows that are present, and `absent` to the others. With the codes 4, 9 and the
// bits 1, 0, 1, the output is 4, `absent`, 9.
std::uint32_t spread_codes(const std::uint32_t* dense, const std::uint64_t* present, std::size_t count,
                           std::uint32_t absent, std::uint32_t* out);

// Lists the rows whose code's bit is set, and returns how many. It returns nothing if there are so many bits that a
// scalar loop is faster.
std::optional<std::size_t> select_codes(const std::uint32_t* codes, std::size_t count,
                                        std::span<const std::uint32_t> bits, std::uint32_t* rows);

}  // namespace merganser::parquet
