// The program or shared library that holds this code.
#pragma once

#include <cstdint>
#include <filesystem>

namespace merganser::transport {

// Returns the binary's path, with symbolic links resolved.
[[nodiscard]] std::filesystem::path own_binary_path();

// Returns a hash of the binary's machine code and build id. Installing or stripping the binary does not change the
// hash.
[[nodiscard]] std::uint64_t own_binary_fingerprint();

}  // namespace merganser::transport
