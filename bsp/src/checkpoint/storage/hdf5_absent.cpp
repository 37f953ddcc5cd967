#include <bsp/core/error.hpp>

#include "checkpoint/storage/hdf5_format.hpp"

namespace bsp::detail {
namespace {

[[noreturn]] void throw_without_hdf5() {
  throw Error(
      "checkpoints need HDF5, but this bsp was built without it; install it (libhdf5-dev), and "
      "build with -DBSP_HDF5=ON");
}

}  // namespace

void require_hdf5() {
  throw_without_hdf5();
}

FileStructure lay_out_file(std::span<StoredArray> /*arrays*/) {
  throw_without_hdf5();
}

std::vector<FoundArray> list_arrays(const std::string& /*path*/) {
  throw_without_hdf5();
}

}  // namespace bsp::detail
