#include "shell/line_editor.h"

#include <histedit.h>

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <utility>
#include <vector>

#include "merganser/error.h"
#include "shell/files.h"
#include "shell/terminal.h"

namespace merganser::shell {
namespace {

constexpr int kHistoryEntries = 1000;

bool continues_character(char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U; }

std::string shared_prefix(const std::vector<std::string>& choices) {
  const std::string& first = choices.front();
  auto end = first.end();
  for (const std::string& choice : choices) end = std::mismatch(first.begin(), end, choice.begin(), choice.end()).first;
  while (end != first.end() && end != first.begin() && continues_character(*end)) --end;
  return {first.begin(), end};
}

}  // namespace

LineEditor::LineEditor(std::string history_file, Completer completer)
    : history_file_(std::move(history_file)),
      completer_(std::move(completer)),
      history_(load_history()),
      editor_(el_init("merganser", stdin, stderr, stderr), el_end) {
  if (!editor_) throw IoError("Cannot set up the terminal");
  EditLine* editor = editor_.get();
  el_set(editor, EL_CLIENTDATA, this);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_PROMPT, on_prompt);
  el_set(editor, EL_HIST, ::history, history_.get());
  el_set(editor, EL_ADDFN, "complete", "Complete a name", on_tab);
  for (const auto& [key, action] : {std::pair{"^I", "complete"},
                                    {"^R", "em-inc-search-prev"},
                                    {"^W", "ed-delete-prev-word"},
                                    {"\\e[3~", "ed-delete-next-char"},
                                    {"\\e[1;5C", "em-next-word"},
                                    {"\\e[1;5D", "ed-prev-word"}}) {
    el_set(editor, EL_BIND, key, action, nullptr);
  }
  el_source(editor, nullptr);
}

LineEditor::HistoryList LineEditor::load_history() const {
  HistoryList list(history_init(), history_end);
  HistEvent event{};
  ::history(list.get(), &event, H_SETSIZE, kHistoryEntries);
  ::history(list.get(), &event, H_SETUNIQUE, 1);
  if (!history_file_.empty()) ::history(list.get(), &event, H_LOAD, history_file_.c_str());
  return list;
}

std::optional<std::string> LineEditor::read_line(std::string prompt) {
  prompt_ = std::move(prompt);
  int length = 0;
  const char* line = el_gets(editor_.get(), &length);
  if (line == nullptr || length <= 0) return std::nullopt;
  return line;
}

void LineEditor::remember(const std::string& entry, bool save) {
  HistEvent event{};
  ::history(history_.get(), &event, H_ENTER, entry.c_str());
  if (!save || history_file_.empty()) return;
  // Read afresh, to keep what other shells have added and leave out what was not to be saved.
  const HistoryList saved = load_history();
  ::history(saved.get(), &event, H_ENTER, entry.c_str());
  ::history(saved.get(), &event, H_SAVE, history_file_.c_str());
}

LineEditor& LineEditor::owner_of(EditLine* editor) {
  void* owner = nullptr;
  el_get(editor, EL_CLIENTDATA, &owner);
  return *static_cast<LineEditor*>(owner);
}

char* LineEditor::on_prompt(EditLine* editor) { return owner_of(editor).prompt_.data(); }

unsigned char LineEditor::on_tab(EditLine* editor, int /*key*/) {
  const LineInfo* info = el_line(editor);
  const std::string line(info->buffer, info->cursor);
  const auto [typed_bytes, choices] = owner_of(editor).completer_(line);
  if (choices.empty()) {
    if (typed_bytes > 0) return CC_ERROR;
    el_insertstr(editor, "  ");  // as in pasted, indented SQL
    return CC_REFRESH;
  }
  const std::string_view typed = std::string_view(line).substr(line.size() - typed_bytes);
  const std::string replacement = shared_prefix(choices);
  if (choices.size() == 1 || replacement.size() > typed.size()) {
    el_deletestr(editor, static_cast<int>(std::ssize(typed) - std::ranges::count_if(typed, continues_character)));
    el_insertstr(editor, replacement.c_str());
    return CC_REFRESH;
  }
  std::string list = "\n";
  for (const std::string& choice : choices) list += displayed(choice).text + "  ";
  tell(list + '\n');
  return CC_REDISPLAY;
}

}  // namespace merganser::shell
