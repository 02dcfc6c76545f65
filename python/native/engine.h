// A Connection and its open result, made safe to call from Python.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "arrow_abi.h"
#include "link.h"
#include "merganser/server.h"

namespace merganser::python {

// Call each method with the GIL, which guards the members. The engine itself always runs without it, because its
// threads take it to read registered frames.
class Engine {
 public:
  using Header = std::pair<ResultKind, std::vector<std::pair<std::string, std::string>>>;

  // `link` is segment 0's, or null for segments in this process.
  Engine(const Options& options, Link* link);
  explicit Engine(Connection connection) : core_(std::make_shared<Core>(std::move(connection))) {}
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  Engine(Engine&&) = delete;
  Engine& operator=(Engine&&) = delete;
  ~Engine();

  // Gives the result's kind, and its columns' names and types.
  // merganser/parameters.py gives the form of `parameters`.
  Header start(const std::string& sql, const nanobind::dict& parameters, std::size_t rows_per_batch);
  // See client/attempts.h.
  void set_next_attempt(std::string key, bool is_repeat);
  [[nodiscard]] bool has_exchange_directory() const;
  // Capsules of the schema and of the next rows. The second is None at the end.
  nanobind::tuple next_batch();
  // `open` returns the capsule of a new Arrow stream.
  void register_arrow(const std::string& name, nanobind::callable open);
  [[nodiscard]] std::optional<StatementProfile> last_profile();
  // The state as bytes, whether it is complete, and whether a transaction is open.
  nanobind::tuple save_session();
  void restore_session(const nanobind::bytes& state);
  [[nodiscard]] bool in_transaction() const;
  // Returns the port and the greeting. The server lasts until stop_server() or close().
  std::pair<int, std::string> start_server(const ServerOptions& options);
  void stop_server();
  void close();

  // These two may be called while another method runs.
  void interrupt();
  [[nodiscard]] std::unique_ptr<Engine> session();

 private:
  struct Core {
    Connection connection;
    Owned<ArrowArrayStream> rows;
    std::unique_ptr<Server> server;
  };

  // Runs `work` on another thread, while this one runs Python's signal handlers. If one raises, `work` is interrupted.
  // If one raises again, `work` is left running and the engine is closed, so `work` must own all that it uses.
  template <class Work>
  auto run_interruptibly(Work work);
  void check_idle() const;
  void release() noexcept;

  std::shared_ptr<Core> core_;  // null once closed
  bool busy_ = false;
};

}  // namespace merganser::python
