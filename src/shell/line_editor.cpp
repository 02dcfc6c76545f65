#include "shell/line_editor.h"

#include <histedit.h>
#include <poll.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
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
  for (const std::string& choice : choices) {
    end = std::mismatch(first.begin(), end, choice.begin(), choice.end()).first;
  }
  while (end != first.end() && end != first.begin() && continues_character(*end)) {
    --end;
  }
  return {first.begin(), end};
}

void tell_terminal(std::string_view escape) {
  const char* kind = std::getenv("TERM");
  if (isatty(STDERR_FILENO) != 0 && kind != nullptr && std::string_view(kind) != "dumb") {
    tell(escape);
  }
}

// Guesses whether a tab was pasted, for terminals that do not mark pasted text. A tab was pasted if more text is
// already waiting after it. Characters that may follow a completed name do not count, as the user may have typed them
// ahead.
bool is_followed_by_pasted_text(EditLine* editor) {
  std::wstring ahead;
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN, .revents = 0};
  wchar_t next = L'\t';
  while (next == L'\t' && poll(&input, 1, 0) == 1 && el_wgetc(editor, &next) == 1) {
    ahead += next;
  }
  const bool is_pasted = std::wstring_view(L"\t ;,)").find(next) == std::wstring_view::npos;
  if (is_pasted) {
    el_winsertstr(editor, std::wstring(ahead.size() - 1, L'\t').c_str());
    ahead = next;
  }
  if (!ahead.empty()) {
    el_wpush(editor, ahead.c_str());
  }
  return is_pasted;
}

unsigned char insert_text(EditLine* editor, const char* text) {
  el_insertstr(editor, text);
  return CC_REFRESH;
}

}  // namespace

PasteMarks::PasteMarks() { tell_terminal("\x1B[?2004h"); }

PasteMarks::~PasteMarks() { tell_terminal("\x1B[?2004l"); }

LineEditor::LineEditor(std::string history_file, Completer completer)
    : history_file_(std::move(history_file)),
      completer_(std::move(completer)),
      history_(load_history()),
      editor_(el_init("merganser", stdin, stderr, stderr), el_end) {
  if (!editor_) {
    throw IoError("Cannot set up the terminal");
  }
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
  // These bindings come after ~/.editrc is read, because choosing vi's keys there drops every earlier binding.
  el_set(editor, EL_ADDFN, "paste-begins", "Take tabs as text", on_paste_mark<true>);
  el_set(editor, EL_ADDFN, "paste-ends", "Take tabs as keys", on_paste_mark<false>);
  el_set(editor, EL_BIND, "\\e[200~", "paste-begins", nullptr);
  el_set(editor, EL_BIND, "\\e[201~", "paste-ends", nullptr);
}

LineEditor::HistoryList LineEditor::load_history() const {
  HistoryList list(history_init(), history_end);
  HistEvent event{};
  ::history(list.get(), &event, H_SETSIZE, kHistoryEntries);
  ::history(list.get(), &event, H_SETUNIQUE, 1);
  if (!history_file_.empty()) {
    ::history(list.get(), &event, H_LOAD, history_file_.c_str());
  }
  return list;
}

std::optional<std::string> LineEditor::read_line(std::string prompt) {
  prompt_ = std::move(prompt);
  int length = 0;
  const char* line = el_gets(editor_.get(), &length);
  if (line != nullptr && length > 0) {
    return line;
  }
  is_pasting_ = false;  // Ctrl-C has dropped the rest of the paste, and its closing mark.
  return std::nullopt;
}

void LineEditor::remember(const std::string& entry, bool save) {
  HistEvent event{};
  ::history(history_.get(), &event, H_ENTER, entry.c_str());
  if (!save || history_file_.empty()) {
    return;
  }
  // The file is read afresh, to keep what other shells have added, and to leave out entries that were not to be saved.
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

template <bool Begins>
unsigned char LineEditor::on_paste_mark(EditLine* editor, int /*key*/) {
  owner_of(editor).is_pasting_ = Begins;
  return CC_NORM;
}

unsigned char LineEditor::on_tab(EditLine* editor, int /*key*/) {
  if (owner_of(editor).is_pasting_ || is_followed_by_pasted_text(editor)) {
    return insert_text(editor, "\t");
  }
  const LineInfo* info = el_line(editor);
  const std::string line(info->buffer, info->cursor);
  const auto [typed_bytes, choices, is_quoted] = owner_of(editor).completer_(line, {info->cursor, info->lastchar});
  if (is_quoted) {
    return insert_text(editor, "\t");
  }
  // With nothing to complete, a tab separates words or indents.
  if (choices.empty()) {
    return insert_text(editor, typed_bytes > 0 ? " " : "  ");
  }
  const std::string typed = line.substr(line.size() - typed_bytes);
  const std::string replacement = shared_prefix(choices);
  if (choices.size() == 1 && strcasecmp(typed.c_str(), replacement.c_str()) == 0) {
    return insert_text(editor, " ");
  }
  if (choices.size() == 1 || replacement.size() > typed.size()) {
    el_deletestr(editor, static_cast<int>(std::ssize(typed) - std::ranges::count_if(typed, continues_character)));
    return insert_text(editor, replacement.c_str());
  }
  std::string list = "\n";
  for (const std::string& choice : choices) {
    list += displayed(choice).text + "  ";
  }
  tell(list + '\n');
  return CC_REDISPLAY;
}

}  // namespace merganser::shell
