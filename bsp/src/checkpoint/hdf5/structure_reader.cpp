#include <array>
#include <cstdlib>

#include <fmt/format.h>

#include "checkpoint/hdf5/hdf5_calls.hpp"
#include "checkpoint/storage/hdf5_format.hpp"

namespace bsp::detail {
namespace {

/// Reads an attribute that is one value, and returns false if there is none.
bool read_attribute(hid_t object, const char* name, hid_t type, void* value) {
  if (checked_hdf5(H5Aexists(object, name)) == 0) return false;
  const Hdf5Id attribute(H5Aopen(object, name, H5P_DEFAULT));
  return H5Sget_simple_extent_npoints(Hdf5Id(H5Aget_space(attribute))) == 1 &&
         H5Aread(attribute, type, value) >= 0;
}

/// Returns why an HDF5 file is no checkpoint that this release reads, if that is so.
std::string fault_of_format(hid_t file) {
  std::array<char, 64> name{};
  const Hdf5Id text(H5Tcopy(H5T_C_S1));
  checked_hdf5(H5Tset_size(text, name.size() - 1));
  std::int64_t version = 0;
  if (!read_attribute(file, "format", text, name.data()) ||
      std::string_view(name.data()) != checkpoint_format_name ||
      !read_attribute(file, "version", H5T_NATIVE_INT64, &version))
    return "is an HDF5 file, but no checkpoint of bsp";
  if (version == checkpoint_format_version) return "";
  return fmt::format("is a checkpoint of version {}, but this bsp reads version {}", version,
                     checkpoint_format_version);
}

FoundArray describe_dataset(hid_t dataset, const std::string& path) {
  const Hdf5Id space(H5Dget_space(dataset));
  std::vector<hsize_t> extents(checked_hdf5(H5Sget_simple_extent_ndims(space)));
  checked_hdf5(H5Sget_simple_extent_dims(space, extents.data(), nullptr));
  const std::optional<NumberFormat> format = number_format_of(Hdf5Id(H5Dget_type(dataset)));
  FoundArray found{{path, {extents.begin(), extents.end()}, format.value_or(NumberFormat{})}, ""};
  std::uint64_t checksum = 0;
  const bool has_checksum = read_attribute(dataset, "checksum", H5T_NATIVE_UINT64, &checksum);
  found.array.checksum = has_checksum ? std::optional(checksum) : std::nullopt;
  found.array.offset = found.array.size_bytes() == 0 ? 0 : H5Dget_offset(dataset);
  if (!format) {
    found.obstacle = "has a type or a byte order that bsp does not write on this machine";
  } else if (found.array.offset == HADDR_UNDEF) {
    found.obstacle =
        "is unwritten, chunked or compressed; h5repack -f NONE -l CONTI undoes the last two";
  }
  return found;
}

std::vector<FoundArray> datasets_of(hid_t file) {
  std::vector<std::string> paths;
  // Other links may lead into other files.
  const auto note = [](hid_t, const char* path, const H5L_info_t* link, void* list) -> herr_t {
    if (link->type == H5L_TYPE_HARD) static_cast<std::vector<std::string>*>(list)->push_back(path);
    return 0;
  };
  checked_hdf5(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, note, &paths));
  std::vector<FoundArray> found;
  for (const std::string& path : paths) {
    const Hdf5Id object(H5Oopen(file, path.c_str(), H5P_DEFAULT));
    if (H5Iget_type(object) == H5I_DATASET) found.push_back(describe_dataset(object, path));
  }
  return found;
}

/// HDF5 1.10 leaks a header that it has found damaged, and at exit would report that as an infinite
/// loop, after the real message.
void silence_hdf5_at_exit() {
  [[maybe_unused]] static const int registered =
      std::atexit([] { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); });
}

}  // namespace

std::vector<FoundArray> list_arrays(const std::string& path) {
  const Hdf5Scope scope;
  std::string fault = "is no HDF5 file, and so no checkpoint";
  try {
    const Hdf5Id access(H5Pcreate(H5P_FILE_ACCESS));
    // A checkpoint is never changed in place, and many parallel file systems have no locks.
    checked_hdf5(H5Pset_file_locking(access, false, true));
    if (checked_hdf5(H5Fis_hdf5(path.c_str())) > 0) {
      const Hdf5Id file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access));
      fault = fault_of_format(file);
      if (fault.empty()) return datasets_of(file);
    }
  } catch (const std::runtime_error& error) {
    silence_hdf5_at_exit();
    const bool is_cut = std::string_view(error.what()).starts_with("truncated");
    fault = fmt::format("is {} ({})", is_cut ? "cut short" : "damaged", error.what());
  }
  throw std::runtime_error(fault);
}

}  // namespace bsp::detail
