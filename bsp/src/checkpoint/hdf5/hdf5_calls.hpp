#pragma once

#include <mutex>
#include <optional>
#include <utility>

#include <hdf5.h>

#include <bsp/core/number_format.hpp>

// What the writer and the reader of a checkpoint's structure share.

namespace bsp::detail {

inline constexpr const char* checkpoint_format_name = "bsp-checkpoint";
inline constexpr std::int64_t checkpoint_format_version = 1;

/// Throws std::runtime_error with HDF5's innermost message.
[[noreturn]] void throw_hdf5_error();

template <class Result>
Result checked_hdf5(Result result) {
  if (result < 0) throw_hdf5_error();
  return result;
}

/// Owns an identifier of any kind.
class Hdf5Id {
 public:
  explicit Hdf5Id(hid_t id) : id_(checked_hdf5(id)) {}
  Hdf5Id(Hdf5Id&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  Hdf5Id& operator=(Hdf5Id&&) = delete;
  ~Hdf5Id() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }
  void close() { checked_hdf5(H5Idec_ref(std::exchange(id_, -1))); }

 private:
  hid_t id_;
};

/// Surrounds all calls of the library. It keeps out the other groups of a rehearsal, since HDF5
/// need not be thread-safe, and stops the printing of errors without changing a host's setting.
class Hdf5Scope {
 public:
  Hdf5Scope();
  Hdf5Scope(const Hdf5Scope&) = delete;
  Hdf5Scope& operator=(const Hdf5Scope&) = delete;
  ~Hdf5Scope();

 private:
  std::scoped_lock<std::mutex> lock_;
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
};

/// The type of one number. A complex one is a pair "r" and "i", as h5py has it.
[[nodiscard]] Hdf5Id hdf5_type_of(const NumberFormat& format);
/// The inverse, which is empty for any other type.
[[nodiscard]] std::optional<NumberFormat> number_format_of(hid_t type);

}  // namespace bsp::detail
