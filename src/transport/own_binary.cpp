#include "transport/own_binary.h"

#include <link.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <string_view>

namespace merganser::transport {
namespace {

using ProgramHeader = ElfW(Phdr);

struct LoadedBinary {
  std::string_view name;  // empty for the main program
  std::uintptr_t base = 0;
  std::span<const ProgramHeader> headers;
};

int keep_if_own(dl_phdr_info* info, std::size_t /*size*/, void* result) {
  const auto own_code = reinterpret_cast<std::uintptr_t>(&keep_if_own);
  const LoadedBinary binary{
      .name = info->dlpi_name, .base = info->dlpi_addr, .headers = {info->dlpi_phdr, info->dlpi_phnum}};
  const bool own = std::ranges::any_of(binary.headers, [&](const ProgramHeader& header) {
    return header.p_type == PT_LOAD && own_code - (binary.base + header.p_vaddr) < header.p_memsz;
  });
  if (own) {
    *static_cast<LoadedBinary*>(result) = binary;
  }
  return own ? 1 : 0;
}

LoadedBinary own_binary() {
  LoadedBinary binary;
  dl_iterate_phdr(keep_if_own, &binary);
  return binary;
}

}  // namespace

std::filesystem::path own_binary_path() {
  const std::string_view name = own_binary().name;
  return std::filesystem::weakly_canonical(name.empty() ? "/proc/self/exe" : name);
}

std::uint64_t own_binary_fingerprint() {
  const LoadedBinary binary = own_binary();
  std::uint64_t fingerprint = 0;
  for (const ProgramHeader& header : binary.headers) {
    const bool code = header.p_type == PT_LOAD && (header.p_flags & PF_X) != 0;
    if (!code && header.p_type != PT_NOTE) {
      continue;
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers
    const std::string_view bytes(reinterpret_cast<const char*>(binary.base + header.p_vaddr), header.p_filesz);
    fingerprint = (fingerprint * 31) + std::hash<std::string_view>{}(bytes);
  }
  return fingerprint;
}

}  // namespace merganser::transport
