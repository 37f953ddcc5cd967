#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

namespace bsp::detail {

/// A range of a SharedFile mapped into this process. It stays valid after the file is closed.
class Mapping {
 public:
  Mapping(std::byte* data, std::size_t size_bytes) : data_(data), size_bytes_(size_bytes) {}
  Mapping(Mapping&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), size_bytes_(other.size_bytes_) {}
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_bytes_, other.size_bytes_);
    return *this;
  }
  ~Mapping();

  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_bytes_; }

  /// Unmaps all but the first `kept_bytes`, which must be a multiple of the page size.
  void truncate(std::size_t kept_bytes) noexcept;
  /// Maps more of the file, perhaps at another address. False if the system refuses.
  [[nodiscard]] bool extend(std::size_t size_bytes) noexcept;

 private:
  std::byte* data_;
  std::size_t size_bytes_;
};

/// A range of bytes in a file.
struct Extent {
  std::uint64_t offset = 0;
  std::uint64_t size_bytes = 0;

  bool operator==(const Extent&) const = default;
};

/// A sparse file in /dev/shm. Only reserved pages may be touched, since any other page raises
/// SIGBUS if the file system is full. When a system call fails, the result is empty or false, and
/// `errno` holds the cause.
class SharedFile {
 public:
  /// How other processes open the file: through its descriptor in /proc, or by a name in /dev/shm.
  /// A file without a name cannot be left behind by a crash, but processes in separate containers
  /// cannot see each other's descriptors.
  enum class OpenMethod : std::uint8_t { by_descriptor, by_name };
  enum class Access : std::uint8_t { read, write };

  /// What another process needs to open the file. A default Address refers to no file.
  struct Address {
    std::int32_t process = 0;
    std::int32_t descriptor = 0;
    std::uint64_t device = 0;
    std::uint64_t inode = 0;
    /// Distinguishes the named files of one process. Zero if the file has no name.
    std::int64_t name_stamp = 0;

    bool operator==(const Address&) const = default;
  };

  [[nodiscard]] static std::optional<SharedFile> create(OpenMethod reach);
  /// Maps part of another process's file. That process must still have it open.
  [[nodiscard]] static std::optional<Mapping> map(const Address& address, Extent extent,
                                                  Access access);

  SharedFile(SharedFile&& other) noexcept : address_(std::exchange(other.address_, {})) {}
  SharedFile& operator=(SharedFile&&) = delete;
  ~SharedFile();

  [[nodiscard]] const Address& address() const { return address_; }
  [[nodiscard]] std::optional<Mapping> map(Extent extent) const;

  /// Backs an extent with zeroed memory.
  [[nodiscard]] bool reserve(Extent extent) const;
  /// Returns the extent's memory to the system, even if other processes have it mapped.
  void release(Extent extent) const noexcept;
  /// Removes the name, so that the memory is freed once no process has the file open or mapped.
  void unlink() noexcept;

 private:
  SharedFile() = default;
  [[nodiscard]] bool has_room_for(std::uint64_t size_bytes) const;

  Address address_;
};

}  // namespace bsp::detail
