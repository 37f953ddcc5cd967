#include "checkpoint/hdf5/hdf5_calls.hpp"

#include <array>
#include <bit>
#include <stdexcept>
#include <string>

namespace bsp::detail {
namespace {

std::mutex hdf5_mutex;

}  // namespace

void throw_hdf5_error() {
  std::string cause = "HDF5 has failed";
  const auto take_innermost = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_innermost, &cause);
  H5Eclear2(H5E_DEFAULT);
  throw std::runtime_error(cause);
}

Hdf5Scope::Hdf5Scope() : lock_(hdf5_mutex) {
  H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Hdf5Scope::~Hdf5Scope() {
  H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_);
}

Hdf5Id hdf5_type_of(const NumberFormat& format) {
  using enum NumberFormat::Kind;
  const std::size_t bytes = format.number_bytes;
  if (format.kind == complex) {
    const Hdf5Id part = hdf5_type_of({real, bytes / 2});
    Hdf5Id pair(H5Tcreate(H5T_COMPOUND, bytes));
    checked_hdf5(H5Tinsert(pair, "r", 0, part));
    checked_hdf5(H5Tinsert(pair, "i", bytes / 2, part));
    return pair;
  }
  if (format.kind == real)
    return Hdf5Id(H5Tcopy(bytes == sizeof(float) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE));
  const std::array<hid_t, 4> with_sign{H5T_NATIVE_INT8, H5T_NATIVE_INT16, H5T_NATIVE_INT32,
                                       H5T_NATIVE_INT64};
  const std::array<hid_t, 4> without{H5T_NATIVE_UINT8, H5T_NATIVE_UINT16, H5T_NATIVE_UINT32,
                                     H5T_NATIVE_UINT64};
  return Hdf5Id(
      H5Tcopy((format.kind == signed_integer ? with_sign : without)[std::countr_zero(bytes)]));
}

std::optional<NumberFormat> number_format_of(hid_t type) {
  using enum NumberFormat::Kind;
  const std::size_t bytes = H5Tget_size(type);
  if (!std::has_single_bit(bytes)) return std::nullopt;
  for (const auto kind : {unsigned_integer, signed_integer, real, complex}) {
    const std::size_t least = kind == complex ? 8 : kind == real ? 4 : 1;
    if (bytes < least || bytes > (kind == complex ? 16 : 8)) continue;
    if (H5Tequal(type, hdf5_type_of({kind, bytes})) > 0) return NumberFormat{kind, bytes};
  }
  return std::nullopt;
}

}  // namespace bsp::detail
