#pragma once

#include <dlfcn.h>

// How the runtime keeps its own MPI calls out of the ledger of a program whose MPI calls are
// recorded. It reports its supersteps in their place. Without that recorder none of this has an
// effect.

namespace bsp::detail {

/// The name of each MPI communicator that carries bsp's supersteps.
inline constexpr const char* internal_communicator_name = "bsp internal";

/// Says whether the calling thread is in the runtime from now on, where it does not compute and its
/// MPI calls are bsp's. Returns whether it was.
inline bool set_in_runtime(bool is_in_runtime) {
  // It is looked up by name, since the recorder may be preloaded.
  static const auto set =
      reinterpret_cast<bool (*)(bool)>(dlsym(RTLD_DEFAULT, "bsp_set_in_runtime_1"));
  return set != nullptr && set(is_in_runtime);
}

/// The calling thread is in the runtime while this lives.
class InRuntime {
 public:
  InRuntime() = default;
  InRuntime(const InRuntime&) = delete;
  InRuntime& operator=(const InRuntime&) = delete;
  ~InRuntime() { set_in_runtime(was_in_runtime_); }

 private:
  bool was_in_runtime_ = set_in_runtime(true);
};

}  // namespace bsp::detail
