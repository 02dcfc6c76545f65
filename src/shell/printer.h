// Prints one result, a batch at a time.
#pragma once

#include <cstdint>
#include <memory>

#include "merganser/result.h"
#include "shell/files.h"

namespace merganser::shell {

enum class Format : std::uint8_t { kTable, kLine, kCsv, kJson };

// A printer writes nothing until add() or finish() is called, so a statement that fails at once prints no header.
class Printer {
 public:
  Printer() = default;
  Printer(const Printer&) = delete;
  Printer& operator=(const Printer&) = delete;
  Printer(Printer&&) = delete;
  Printer& operator=(Printer&&) = delete;
  virtual ~Printer() = default;

  virtual void add(const Batch& batch, Output& out) = 0;
  virtual void finish(Output& /*out*/) {}
  // Whether add() may write output, as opposed to keeping it all for finish().
  [[nodiscard]] virtual bool streams() const { return true; }
};

[[nodiscard]] std::unique_ptr<Printer> make_printer(Format format, const Result& result);

}  // namespace merganser::shell
