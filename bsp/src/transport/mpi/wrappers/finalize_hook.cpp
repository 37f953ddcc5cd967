#include "transport/mpi/wrappers/finalize_hook.hpp"

#include <utility>

#include "transport/mpi/wrappers/communicator.hpp"

namespace bsp::detail {

// The standard has MPI_Finalize begin by deleting the attributes of MPI_COMM_SELF, newest first.
FinalizeHook::FinalizeHook(std::function<void()> action) : action_(std::move(action)) {
  check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key_, nullptr),
            "MPI_Comm_create_keyval");
  check_mpi(MPI_Comm_set_attr(MPI_COMM_SELF, key_, this), "MPI_Comm_set_attr");
}

FinalizeHook::~FinalizeHook() {
  if (std::exchange(action_, nullptr) == nullptr || has_mpi_ended()) return;
  MPI_Comm_delete_attr(MPI_COMM_SELF, key_);
  MPI_Comm_free_keyval(&key_);
}

int FinalizeHook::on_delete(MPI_Comm /*self*/, int /*key*/, void* hook, void* /*unused*/) {
  if (const auto action = std::exchange(static_cast<FinalizeHook*>(hook)->action_, nullptr))
    action();
  return MPI_SUCCESS;
}

}  // namespace bsp::detail
