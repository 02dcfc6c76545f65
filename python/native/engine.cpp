#include "engine.h"

#include <cerrno>
#include <chrono>
#include <future>

#include "merganser/error.h"

namespace merganser::python {
namespace {

namespace nb = nanobind;

constexpr std::chrono::milliseconds kSignalPollInterval{20};

Value to_value(nb::handle parameter) {
  if (parameter.is_none()) return Null();
  if (nb::isinstance<nb::bool_>(parameter)) return nb::cast<bool>(parameter);
  if (nb::isinstance<nb::int_>(parameter)) return nb::cast<std::int64_t>(parameter);
  if (nb::isinstance<nb::float_>(parameter)) return nb::cast<double>(parameter);
  if (nb::isinstance<nb::bytes>(parameter)) {
    const auto bytes = nb::borrow<nb::bytes>(parameter);
    const auto* first = static_cast<const std::byte*>(bytes.data());
    return Blob(first, first + bytes.size());
  }
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(parameter.ptr(), &size);
  if (text == nullptr) throw nb::python_error();
  return std::string(text, static_cast<std::size_t>(size));
}

// Undoes what Result::export_arrow does to an exception.
void check_stream(ArrowArrayStream& stream, int code) {
  if (code == 0) return;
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
    if (const nb::gil_scoped_acquire gil{}) nb::handle(object).dec_ref();
  });
  return [shared](ArrowArrayStream& stream) {
    const nb::gil_scoped_acquire gil;
    if (!gil) throw UsageError("Python is shutting down");
    try {
      const nb::object capsule = nb::handle(shared.get())();
      auto* opened = static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream"));
      if (opened == nullptr) throw nb::python_error();
      stream = std::exchange(*opened, {});
    } catch (const nb::python_error& error) {
      throw SqlError(error.what());
    }
  };
}

bool ends_soon(const std::future<void>& work) {
  const nb::gil_scoped_release no_gil;
  return work.wait_for(kSignalPollInterval) == std::future_status::ready;
}

}  // namespace

Engine::Engine(const Options& options, Link* link) {
  const nb::gil_scoped_release no_gil;
  connection_ = std::make_shared<Connection>(options, link != nullptr ? link->transport() : nullptr);
}

Engine::~Engine() { release(); }

void Engine::check_idle() const {
  if (!connection_) throw UsageError("The connection is closed");
  if (busy_) throw UsageError("The connection is running a statement");
}

void Engine::run_interruptibly(const std::function<void(Connection&)>& work) {
  check_idle();
  std::future<void> running = std::async(std::launch::async, work, std::ref(*connection_));
  busy_ = true;
  std::exception_ptr raised;
  while (!ends_soon(running)) {
    if (!raised && PyErr_CheckSignals() != 0) raised = std::make_exception_ptr(nb::python_error());
    // Again and again, because an interrupt that comes before its statement starts is forgotten.
    if (raised) interrupt();
  }
  busy_ = false;
  if (raised) std::rethrow_exception(raised);
  running.get();
}

Engine::Header Engine::start(const std::string& sql, const nb::list& parameters, std::size_t rows_per_batch) {
  std::vector<Value> values;
  for (const nb::handle parameter : parameters) values.push_back(to_value(parameter));
  Header header;
  run_interruptibly([&](Connection& connection) {
    rows_ = nullptr;
    Result result = connection.query(sql, values);
    header.first = result.kind();
    for (const Column& column : result.columns()) header.second.emplace_back(column.name, column.type);
    rows_ = make_owned<ArrowArrayStream>();
    std::move(result).export_arrow(*rows_, rows_per_batch);
  });
  return header;
}

nb::tuple Engine::next_batch() {
  auto schema = make_owned<ArrowSchema>();
  auto batch = make_owned<ArrowArray>();
  run_interruptibly([&](Connection& /*connection*/) {
    if (!rows_) throw UsageError("No result is open");
    check_stream(*rows_, rows_->get_schema(rows_.get(), schema.get()));
    check_stream(*rows_, rows_->get_next(rows_.get(), batch.get()));
  });
  nb::object rows = nb::none();
  if (batch->release != nullptr) rows = to_capsule(std::move(batch), "arrow_array");
  return nb::make_tuple(to_capsule(std::move(schema), "arrow_schema"), rows);
}

void Engine::register_arrow(const std::string& name, nb::callable open) {
  const ArrowStreamFactory factory = to_factory(std::move(open));
  run_interruptibly([&](Connection& connection) { connection.register_arrow(name, factory); });
}

std::optional<StatementProfile> Engine::last_profile() {
  check_idle();
  return connection_->last_profile();
}

void Engine::close() {
  if (connection_) check_idle();
  release();
}

void Engine::release() noexcept {
  std::shared_ptr<Connection> connection = std::move(connection_);
  Owned<ArrowArrayStream> rows = std::move(rows_);
  const nb::gil_scoped_release no_gil;
  rows = nullptr;
  connection = nullptr;
}

void Engine::interrupt() {
  std::shared_ptr<Connection> connection = connection_;
  const nb::gil_scoped_release no_gil;
  if (connection) connection->interrupt();
  connection = nullptr;  // It may be the last owner by now.
}

}  // namespace merganser::python
