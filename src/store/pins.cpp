#include "store/pins.h"

#include <xxhash.h>

#include "store/own_files.h"

namespace merganser {
namespace {

// The first range is the whole folder's. Two tables that share a range only keep each other's files a little longer.
constexpr std::uint64_t kRangeBytes = std::uint64_t{1} << 40;
constexpr std::uint64_t kRanges = std::uint64_t{1} << 22;

// Machines may mount the data folder under different paths, so only the table's own name counts.
std::uint64_t range_of(const Path& table_folder) {
  const std::string name = table_folder.filename();
  return (1 + (XXH3_64bits(name.data(), name.size()) % (kRanges - 1))) * kRangeBytes;
}

std::uint64_t change_byte_of(const Path& table_folder) { return range_of(table_folder) + kRangeBytes - 1; }

}  // namespace

std::optional<Pins> Pins::if_present(const Path& data_folder) {
  std::optional<OpenFile> file = OpenFile::if_present(data_folder / kPinsName);
  return file ? std::optional(Pins(*std::move(file))) : std::nullopt;
}

Pins Pins::create(const Path& data_folder) { return Pins(OpenFile(data_folder / kPinsName, OpenFile::Mode::kCreate)); }

// A child of fork() shares the open file, and would keep the pins after this close.
Pins::~Pins() { file_.release_bytes(0, kRanges * kRangeBytes); }

void Pins::unpin_folder() const noexcept { file_.release_bytes(0, kRangeBytes); }

void Pins::pin_table(const Path& table_folder, std::uint64_t commit) const {
  file_.share_byte(range_of(table_folder) + commit);
}

void Pins::announce_change(const Path& table_folder) const { file_.share_byte(change_byte_of(table_folder)); }

bool Pins::is_read_before(const Path& table_folder, std::uint64_t commit) const {
  // A reader pins its tables before it unpins the folder, so the folder must be asked about first.
  const std::uint64_t range = range_of(table_folder);
  return commit > 0 && (file_.is_shared_by_others(0, commit) || file_.is_shared_by_others(range, range + commit));
}

bool Pins::is_being_changed(const Path& table_folder) const {
  return file_.is_shared_by_others(change_byte_of(table_folder), change_byte_of(table_folder) + 1);
}

bool Pins::has_any_pin() const { return file_.is_shared_by_others(0, kRanges * kRangeBytes); }

}  // namespace merganser
