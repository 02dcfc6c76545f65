// Reads lines from the terminal, with libedit.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "shell/completion.h"

struct editline;  // NOLINT(readability-identifier-naming)
struct history;   // NOLINT(readability-identifier-naming)

namespace merganser::shell {

// While this object lives, the terminal marks where pasted text begins and ends.
class PasteMarks {
 public:
  PasteMarks();
  PasteMarks(const PasteMarks&) = delete;
  PasteMarks& operator=(const PasteMarks&) = delete;
  PasteMarks(PasteMarks&&) = delete;
  PasteMarks& operator=(PasteMarks&&) = delete;
  ~PasteMarks();
};

class LineEditor {
 public:
  // A completer takes the text before the cursor and the text after the cursor.
  using Completer = std::function<Completion(std::string_view, std::string_view)>;

  // An empty `history_file` keeps the history in memory only.
  LineEditor(std::string history_file, Completer completer);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;
  LineEditor(LineEditor&&) = delete;
  LineEditor& operator=(LineEditor&&) = delete;
  ~LineEditor() = default;

  // Returns a line that ends in a newline. Returns nothing after Ctrl-D or Ctrl-C.
  [[nodiscard]] std::optional<std::string> read_line(std::string prompt);
  // Adds the entry to the history that the arrow keys recall and, if `save` is set, to the history file.
  void remember(const std::string& entry, bool save);

 private:
  using HistoryList = std::unique_ptr<struct history, void (*)(struct history*)>;

  [[nodiscard]] HistoryList load_history() const;
  static LineEditor& owner_of(editline* editor);
  static char* on_prompt(editline* editor);
  static unsigned char on_tab(editline* editor, int key);
  template <bool Begins>
  static unsigned char on_paste_mark(editline* editor, int key);

  std::string history_file_;
  Completer completer_;
  std::string prompt_;
  bool is_pasting_ = false;
  HistoryList history_;
  std::unique_ptr<editline, void (*)(editline*)> editor_;
};

}  // namespace merganser::shell
