// Counts a data folder's commits, and says which of them somebody still reads.
//
// The file's length is the count. A reader of commit 7 locks byte 7 of the file, so its pin ends with its process, and
// it needs no right to write. Each table also has a range of bytes of its own, for readers of only that table.
#pragma once

#include <cstdint>
#include <optional>

#include "base/durable_files.h"

namespace merganser {

class Pins {
 public:
  // Returns nothing if the folder has no pins, as it has no stored table or only the first release has written to it.
  [[nodiscard]] static std::optional<Pins> if_present(const Path& data_folder);
  [[nodiscard]] static Pins create(const Path& data_folder);

  Pins(const Pins&) = delete;
  Pins& operator=(const Pins&) = delete;
  Pins(Pins&&) noexcept = default;
  Pins& operator=(Pins&&) noexcept = default;
  ~Pins();

  [[nodiscard]] std::uint64_t commits() const { return file_.size(); }
  // The caller must hold the commit lock.
  void count_commit() const { file_.resize(commits() + 1); }
  [[nodiscard]] bool is_current() const { return file_.is_linked(); }

  void pin_folder(std::uint64_t commit) const { file_.share_byte(commit); }
  void unpin_folder() const noexcept;
  void pin_table(const Path& table_folder, std::uint64_t commit) const;
  // Says that this holder is about to replace files of the table, so that nobody merges them meanwhile.
  void announce_change(const Path& table_folder) const;

  // These three see only the pins of other holders.
  [[nodiscard]] bool is_read_before(const Path& table_folder, std::uint64_t commit) const;
  [[nodiscard]] bool is_being_changed(const Path& table_folder) const;
  [[nodiscard]] bool has_any_pin() const;

 private:
  explicit Pins(OpenFile file) : file_(std::move(file)) {}

  OpenFile file_;
};

}  // namespace merganser
