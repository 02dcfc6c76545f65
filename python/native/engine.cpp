#include "engine.h"

#include <nanobind/stl/string.h>

#include <cerrno>
#include <chrono>
#include <future>
#include <thread>

#include "client/attempts.h"
#include "merganser/error.h"

namespace merganser::python {
namespace {

namespace nb = nanobind;

constexpr std::chrono::milliseconds kSignalPollInterval{20};
// A double tap on Ctrl-C must not close a connection whose statement is already stopping.
constexpr int kGracePolls = 50;

Value to_value(nb::handle parameter) {
  if (parameter.is_none()) {
    return Null();
  }
  if (nb::isinstance<nb::bool_>(parameter)) {
    return nb::cast<bool>(parameter);
  }
  if (nb::isinstance<nb::int_>(parameter)) {
    return nb::cast<std::int64_t>(parameter);
  }
  if (nb::isinstance<nb::float_>(parameter)) {
    return nb::cast<double>(parameter);
  }
  if (nb::isinstance<nb::bytes>(parameter)) {
    const auto bytes = nb::borrow<nb::bytes>(parameter);
    const auto* first = static_cast<const std::byte*>(bytes.data());
    return Blob(first, first + bytes.size());
  }
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(parameter.ptr(), &size);
  if (text == nullptr) {
    throw nb::python_error();
  }
  return std::string(text, static_cast<std::size_t>(size));
}

// NOLINTBEGIN(misc-no-recursion): as deep as the parameter, which Python's own recursion limits.
Parameter to_parameter(nb::handle given);

std::vector<Parameter> to_parameters(nb::handle list) {
  std::vector<Parameter> parameters;
  for (const nb::handle item : list) {
    parameters.push_back(to_parameter(item));
  }
  return parameters;
}

Parameter to_parameter(nb::handle given) {
  if (nb::isinstance<nb::list>(given)) {
    return Parameter::List{to_parameters(given)};
  }
  if (nb::isinstance<nb::dict>(given)) {
    Parameter::Struct fields;
    for (const auto [name, field] : nb::borrow<nb::dict>(given)) {
      fields.fields.emplace_back(std::get<std::string>(to_value(name)), to_parameter(field));
    }
    return fields;
  }
  if (!nb::isinstance<nb::tuple>(given)) {
    return to_value(given);
  }
  const auto type = nb::cast<std::string>(given[0]);
  if (type == "MAP") {
    return Parameter::Map{.keys = to_parameters(given[1]), .values = to_parameters(given[2])};
  }
  const auto text = nb::cast<std::string>(given[1]);
  return type == "DECIMAL" ? Parameter::decimal(text) : Parameter::Typed{.text = text, .type = type};
}
// NOLINTEND(misc-no-recursion)

// Undoes what Result::export_arrow does to an exception.
void check_stream(ArrowArrayStream& stream, int code) {
  if (code == 0) {
    return;
  }
  const std::string message = stream.get_last_error(&stream);
  switch (code) {
    case EBADF:
      throw UsageError(message);
    case EIO:
      throw IoError(message);
    case ENOMEM:
      throw MemoryError(message);
    case EINTR:
      throw InterruptedError(message);
    case ENOTCONN:
      throw ClusterError(message);
    default:
      throw SqlError(message);
  }
}

// The result may be called, copied and destroyed on any thread.
ArrowStreamFactory to_factory(nb::callable open) {
  const std::shared_ptr<PyObject> shared(open.release().ptr(), [](PyObject* object) {
    if (const nb::gil_scoped_acquire gil{}) {
      nb::handle(object).dec_ref();
    }
  });
  return [shared](ArrowArrayStream& stream) {
    const nb::gil_scoped_acquire gil;
    if (!gil) {
      throw UsageError("Python is shutting down");
    }
    try {
      const nb::object capsule = nb::handle(shared.get())();
      auto* opened = static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream"));
      if (opened == nullptr) {
        throw nb::python_error();
      }
      stream = std::exchange(*opened, {});
    } catch (const nb::python_error& error) {
      throw SqlError(error.what());
    }
  };
}

template <class Outcome>
bool ends_soon(const std::future<Outcome>& work) {
  const nb::gil_scoped_release no_gil;
  return work.wait_for(kSignalPollInterval) == std::future_status::ready;
}

}  // namespace

Engine::Engine(const Options& options, Link* link) {
  const nb::gil_scoped_release no_gil;
  core_ = std::make_shared<Core>(Connection(options, link != nullptr ? link->transport() : nullptr));
}

Engine::~Engine() { release(); }

void Engine::check_idle() const {
  if (!core_) {
    throw UsageError("The connection is closed");
  }
  if (busy_) {
    throw UsageError("The connection is running a statement");
  }
}

template <class Work>
auto Engine::run_interruptibly(Work work) {
  check_idle();
  std::packaged_task<std::invoke_result_t<Work, Core&>(Core&)> task(std::move(work));
  auto outcome = task.get_future();
  std::thread worker([core = core_, task = std::move(task)]() mutable { task(*core); });
  busy_ = true;
  std::exception_ptr raised;
  bool raised_again = false;
  int polls_left = kGracePolls;
  while (!ends_soon(outcome)) {
    if (PyErr_CheckSignals() != 0) {
      raised_again = raised != nullptr;
      raised = std::make_exception_ptr(nb::python_error());
    }
    // Again and again, because an interrupt that comes before its statement starts is forgotten.
    if (raised) {
      interrupt();
    }
    if (raised_again) {
      --polls_left;
    }
    if (polls_left == 0) {
      worker.detach();
      release();
      std::rethrow_exception(raised);
    }
  }
  {
    // The worker takes the GIL if it lets go of a frame.
    const nb::gil_scoped_release no_gil;
    worker.join();
  }
  busy_ = false;
  if (raised) {
    std::rethrow_exception(raised);
  }
  return outcome.get();
}

Engine::Header Engine::start(const std::string& sql, const nb::dict& parameters, std::size_t rows_per_batch) {
  NamedParameters named;
  for (const auto [name, value] : parameters) {
    named.emplace(std::get<std::string>(to_value(name)), to_parameter(value));
  }
  return run_interruptibly([sql, named = std::move(named), rows_per_batch](Core& core) {
    core.rows = nullptr;
    Result result = core.connection.execute_named(sql, named);
    Header header{result.kind(), {}};
    for (const Column& column : result.columns()) {
      header.second.emplace_back(column.name, column.type);
    }
    core.rows = make_owned<ArrowArrayStream>();
    std::move(result).export_arrow(*core.rows, rows_per_batch);
    return header;
  });
}

void Engine::set_next_attempt(std::string key, bool is_repeat) {
  check_idle();
  merganser::set_next_attempt(core_->connection, {.key = std::move(key), .is_repeat = is_repeat});
}

bool Engine::has_exchange_directory() const {
  check_idle();
  return merganser::has_exchange_directory(core_->connection);
}

nb::tuple Engine::next_batch() {
  auto [schema, batch] = run_interruptibly([](Core& core) {
    if (!core.rows) {
      throw UsageError("No result is open");
    }
    std::pair page(make_owned<ArrowSchema>(), make_owned<ArrowArray>());
    check_stream(*core.rows, core.rows->get_schema(core.rows.get(), page.first.get()));
    check_stream(*core.rows, core.rows->get_next(core.rows.get(), page.second.get()));
    return page;
  });
  nb::object rows = nb::none();
  if (batch->release != nullptr) {
    rows = to_capsule(std::move(batch), "arrow_array");
  }
  return nb::make_tuple(to_capsule(std::move(schema), "arrow_schema"), rows);
}

void Engine::register_arrow(const std::string& name, nb::callable open) {
  run_interruptibly(
      [name, factory = to_factory(std::move(open))](Core& core) { core.connection.register_arrow(name, factory); });
}

std::optional<StatementProfile> Engine::last_profile() {
  check_idle();
  return core_->connection.last_profile();
}

nb::tuple Engine::save_session() {
  const SavedSession saved = run_interruptibly([](Core& core) { return core.connection.save_session(); });
  return nb::make_tuple(nb::bytes(saved.state.data(), saved.state.size()), saved.is_complete, saved.in_transaction);
}

void Engine::restore_session(const nb::bytes& state) {
  run_interruptibly(
      [bytes = std::string(state.c_str(), state.size())](Core& core) { core.connection.restore_session(bytes); });
}

bool Engine::in_transaction() const {
  check_idle();
  return core_->connection.in_transaction();
}

std::pair<int, std::string> Engine::start_server(const ServerOptions& options) {
  return run_interruptibly([options](Core& core) {
    core.server = std::make_unique<Server>(core.connection, options);
    return std::pair<int, std::string>(core.server->port(), core.server->greeting());
  });
}

void Engine::stop_server() {
  run_interruptibly([](Core& core) {
    if (const std::unique_ptr<Server> server = std::move(core.server)) {
      server->stop();
    }
  });
}

void Engine::close() {
  if (core_) {
    check_idle();
  }
  release();
}

void Engine::release() noexcept {
  std::shared_ptr<Core> core = std::move(core_);
  const nb::gil_scoped_release no_gil;
  core = nullptr;
}

std::unique_ptr<Engine> Engine::session() {
  if (!core_) {
    throw UsageError("The connection is closed");
  }
  std::shared_ptr<Core> core = core_;
  const nb::gil_scoped_release no_gil;
  // This may be the last owner by now, so it lets go before the GIL is taken again.
  return std::make_unique<Engine>(std::exchange(core, nullptr)->connection.session());
}

void Engine::interrupt() {
  std::shared_ptr<Core> core = core_;
  const nb::gil_scoped_release no_gil;
  if (core) {
    core->connection.interrupt();
  }
  core = nullptr;  // It may be the last owner by now.
}

}  // namespace merganser::python
