#include "transport/launcher.h"

#include <dlfcn.h>

#include <atomic>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>

#include "transport/mpi_module.h"
#include "transport/own_binary.h"

namespace merganser {
namespace {

using transport::MpiModule;

std::atomic<const MpiModule*>& loaded_module() {
  static std::atomic<const MpiModule*> module = nullptr;
  return module;
}

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

std::optional<int> first_number(std::initializer_list<const char*> variables) {
  for (const char* variable : variables) {
    const char* value = std::getenv(variable);
    if (value == nullptr) {
      continue;
    }
    const std::string_view text = value;
    int number = 0;
    if (std::from_chars(text.begin(), text.end(), number).ec == std::errc{}) {
      return number;
    }
  }
  return std::nullopt;
}

// Returns nothing if there is no launcher, and 0 if the launcher tells the count only to MPI. If mpiexec runs inside a
// Slurm step, the count of mpiexec wins.
std::optional<int> launcher_rank_count() {
  if (const auto count = first_number({"PMI_SIZE", "OMPI_COMM_WORLD_SIZE"})) {
    return count;
  }
  if (is_set("PMI_PORT")) {
    return 0;
  }
  return first_number({"SLURM_STEP_NUM_TASKS"});
}

void set_mpi_defaults() {
  // Over TCP, libfabric fills a link and UCX does not, so libfabric is the default. A user who has configured only UCX
  // is taken to have chosen UCX.
  const bool chose_ucx = (is_set("UCX_TLS") || is_set("UCX_NET_DEVICES")) && !is_set("FI_PROVIDER");
  if (!chose_ucx && !is_set("MPICH_CH4_NETMOD")) {
    setenv("MPIR_CVAR_CH4_NETMOD", "ofi", 0);
  }
  setenv("UCX_MEM_EVENTS", "no", 0);                   // UCX takes a third of a second to patch mmap
  setenv("MPIR_CVAR_SUPPRESS_ABORT_MESSAGE", "1", 0);  // our own message names the cause
  setenv("UCX_DEBUG_SIGNO", "0", 0);                   // otherwise UCX swallows SIGHUP
}

std::filesystem::path find_module() {
  const std::filesystem::path folder = transport::own_binary_path().parent_path();
  for (const char* relative : {".", "../lib", "../lib64"}) {
    auto candidate = (folder / relative / transport::kMpiModuleFile).lexically_normal();
    if (std::filesystem::exists(candidate)) {
      return candidate;
    }
  }
  throw std::runtime_error(std::string("Cannot run under an MPI launcher: ") + transport::kMpiModuleFile +
                           " is neither in " + folder.string() + " nor in the lib folder beside it");
}

const MpiModule& load_module() {
  // The module is never unloaded, because MPI leaves exit handlers behind. It is loaded with RTLD_GLOBAL because MPI's
  // own plug-ins look for MPI's symbols.
  void* library = dlopen(find_module().c_str(), RTLD_NOW | RTLD_GLOBAL);
  const void* module = library == nullptr ? nullptr : dlsym(library, transport::kMpiModuleSymbol);
  if (module == nullptr) {
    throw std::runtime_error(std::string("Cannot load the MPI transport: ") + dlerror());
  }
  return *static_cast<const MpiModule*>(module);
}

}  // namespace

std::optional<int> launcher_rank() {
  if (!launcher_rank_count()) {
    return std::nullopt;
  }
  return first_number({"PMI_RANK", "PMI_ID", "OMPI_COMM_WORLD_RANK", "SLURM_PROCID"});
}

std::unique_ptr<Transport> connect_to_launcher() {
  const std::optional<int> rank_count = launcher_rank_count();
  if (!rank_count || *rank_count == 1) {
    return nullptr;
  }
  set_mpi_defaults();

  // Libraries under MPI install SIGINT handlers that exit, so our own handler is saved here and restored below.
  struct sigaction on_interrupt{};
  sigaction(SIGINT, nullptr, &on_interrupt);
  const MpiModule& module = load_module();
  loaded_module() = &module;
  auto end = module.connect({.rank_count = *rank_count, .build = transport::own_binary_fingerprint()});
  if (end->segment() != 0) {
    on_interrupt.sa_handler = SIG_IGN;
  }
  sigaction(SIGINT, &on_interrupt, nullptr);
  return end;
}

void abort_job(int exit_code) {
  static_cast<void>(std::fflush(nullptr));
  if (const MpiModule* module = loaded_module()) {
    module->abort(exit_code);
  }
  std::_Exit(exit_code);
}

}  // namespace merganser
