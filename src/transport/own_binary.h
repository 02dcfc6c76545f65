// The program or shared library that holds this code.
#pragma once

#include <cstdint>
#include <filesystem>

namespace merganser::transport {

// With symbolic links resolved.
[[nodiscard]] std::filesystem::path own_binary_path();

// A hash of its machine code and build id. Installing or stripping it leaves the value unchanged.
[[nodiscard]] std::uint64_t own_binary_fingerprint();

}  // namespace merganser::transport
