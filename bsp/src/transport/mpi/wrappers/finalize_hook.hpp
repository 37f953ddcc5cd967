#pragma once

#include <functional>

#include <mpi.h>

namespace bsp::detail {

/// While this object exists, MPI_Finalize first calls `action`, with MPI still usable. Newer hooks
/// run before older ones. `action` must not throw.
class FinalizeHook {
 public:
  explicit FinalizeHook(std::function<void()> action);
  FinalizeHook(const FinalizeHook&) = delete;
  FinalizeHook& operator=(const FinalizeHook&) = delete;
  ~FinalizeHook();

 private:
  static int on_delete(MPI_Comm /*self*/, int /*key*/, void* hook, void* /*unused*/);

  /// Empty once it has been called.
  std::function<void()> action_;
  int key_ = MPI_KEYVAL_INVALID;
};

}  // namespace bsp::detail
