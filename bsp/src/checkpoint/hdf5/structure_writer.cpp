#include <algorithm>
#include <cstring>
#include <set>

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "checkpoint/hdf5/hdf5_calls.hpp"
#include "checkpoint/storage/hdf5_format.hpp"
#include "core/system.hpp"

namespace bsp::detail {
namespace {

/// A sparse file in memory. The space for the arrays is never written, so it takes none.
class MemoryFile {
 public:
  MemoryFile() : descriptor_(memfd_create("bsp-checkpoint", MFD_CLOEXEC)) {
    if (descriptor_ < 0) throw std::runtime_error(errno_text());
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  [[nodiscard]] std::string path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }
  [[nodiscard]] std::uint64_t size_bytes() const { return lseek(descriptor_, 0, SEEK_END); }
  [[nodiscard]] FileStructure::Piece read(std::uint64_t first, std::uint64_t end) const {
    FileStructure::Piece piece{first, std::vector<std::byte>(end - first)};
    if (pread(descriptor_, piece.bytes.data(), end - first, static_cast<off_t>(first)) !=
        std::ssize(piece.bytes))
      throw std::runtime_error(errno_text());
    return piece;
  }

 private:
  int descriptor_;
};

void write_attribute(hid_t object, const char* name, hid_t type, const void* value) {
  const Hdf5Id attribute(
      H5Acreate2(object, name, type, Hdf5Id(H5Screate(H5S_SCALAR)), H5P_DEFAULT, H5P_DEFAULT));
  checked_hdf5(H5Awrite(attribute, type, value));
}

/// Without the time of creation, equal states give equal files.
Hdf5Id timeless_properties(hid_t kind) {
  Hdf5Id properties(H5Pcreate(kind));
  checked_hdf5(H5Pset_obj_track_times(properties, false));
  return properties;
}

Hdf5Id create_file(const std::string& path) {
  const Hdf5Id access(H5Pcreate(H5P_FILE_ACCESS));
  // The default driver wants a real path behind a link.
  checked_hdf5(H5Pset_fapl_stdio(access));
  // The oldest format in which all of the structure has checksums.
  checked_hdf5(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
  // With no space in reserve, a checksum covers every byte.
  checked_hdf5(H5Pset_meta_block_size(access, 0));
  checked_hdf5(H5Pset_small_data_block_size(access, 0));
  Hdf5Id file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, timeless_properties(H5P_FILE_CREATE), access));
  const Hdf5Id text(H5Tcopy(H5T_C_S1));
  checked_hdf5(H5Tset_size(text, std::strlen(checkpoint_format_name) + 1));
  write_attribute(file, "format", text, checkpoint_format_name);
  write_attribute(file, "version", H5T_NATIVE_INT64, &checkpoint_format_version);
  return file;
}

void create_dataset(hid_t file, StoredArray& array) {
  const std::vector<std::size_t> shape = array.shape();
  const std::vector<hsize_t> extents(shape.begin(), shape.end());
  const Hdf5Id space(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr));
  const Hdf5Id creation = timeless_properties(H5P_DATASET_CREATE);
  checked_hdf5(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
  checked_hdf5(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
  const Hdf5Id dataset(H5Dcreate2(file, array.path.c_str(), hdf5_type_of(array.format), space,
                                  H5P_DEFAULT, creation, H5P_DEFAULT));
  const std::uint64_t checksum = array.checksum.value_or(0);
  write_attribute(dataset, "checksum", H5T_NATIVE_UINT64, &checksum);
  array.offset = array.size_bytes() == 0 ? 0 : H5Dget_offset(dataset);
  if (array.offset == HADDR_UNDEF) throw_hdf5_error();
}

}  // namespace

void require_hdf5() {}

FileStructure lay_out_file(std::span<StoredArray> arrays) {
  const MemoryFile image;
  const Hdf5Scope scope;
  Hdf5Id file = create_file(image.path());
  std::set<std::string> groups;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> values;
  for (StoredArray& array : arrays) {
    const std::string group = array.path.substr(0, array.path.find('/'));
    if (group != array.path && groups.insert(group).second) {
      const Hdf5Id made(H5Gcreate2(file, group.c_str(), H5P_DEFAULT,
                                   timeless_properties(H5P_GROUP_CREATE), H5P_DEFAULT));
    }
    create_dataset(file, array);
    values.emplace_back(array.offset, array.offset + array.size_bytes());
  }
  file.close();

  FileStructure structure{.pieces = {}, .file_bytes = image.size_bytes()};
  values.emplace_back(structure.file_bytes, structure.file_bytes);
  std::ranges::sort(values);
  for (std::uint64_t done = 0; const auto& [first, end] : values) {
    if (first > done) structure.pieces.push_back(image.read(done, first));
    done = end;
  }
  return structure;
}

}  // namespace bsp::detail
