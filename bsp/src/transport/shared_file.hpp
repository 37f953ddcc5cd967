#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

namespace bsp::detail {

/// Part of a SharedFile in this process's memory. It outlives the file's descriptor.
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

  /// Unmaps all but `kept_bytes`, which are whole pages.
  void truncate(std::size_t kept_bytes) noexcept;
  /// Maps more of the file, perhaps at another address. False if the system refuses.
  [[nodiscard]] bool extend(std::size_t size_bytes) noexcept;

 private:
  std::byte* data_;
  std::size_t size_bytes_;
};

struct Extent {
  std::uint64_t offset = 0;
  std::uint64_t size_bytes = 0;

  bool operator==(const Extent&) const = default;
};

/// A sparse file in /dev/shm. Only reserved pages may be touched: on a full file system any other
/// page gives SIGBUS. What the system refuses gives an empty or false result, and its cause in
/// `errno`.
class SharedFile {
 public:
  /// How other processes open it. A file without a name cannot be left behind by a crash, but
  /// processes in separate containers cannot see each other's descriptors.
  enum class Reach : std::uint8_t { by_descriptor, by_name };
  enum class Access : std::uint8_t { read, write };

  /// Travels to other processes. As first made, it opens nothing.
  struct Address {
    std::int32_t process = 0;
    std::int32_t descriptor = 0;
    std::uint64_t device = 0;
    std::uint64_t inode = 0;
    /// Tells the names of one process apart. Zero for a file without one.
    std::int64_t name_stamp = 0;

    bool operator==(const Address&) const = default;
  };

  [[nodiscard]] static std::optional<SharedFile> create(Reach reach);
  /// Another process's file, which it must still have open.
  [[nodiscard]] static std::optional<Mapping> map(const Address& address, Extent extent,
                                                  Access access);

  SharedFile(SharedFile&& other) noexcept : address_(std::exchange(other.address_, {})) {}
  SharedFile& operator=(SharedFile&&) = delete;
  ~SharedFile();

  [[nodiscard]] const Address& address() const { return address_; }
  [[nodiscard]] std::optional<Mapping> map(Extent extent) const;

  /// Backs an extent with zeroed memory.
  [[nodiscard]] bool reserve(Extent extent) const;
  /// Gives the memory back, whoever has mapped it.
  void release(Extent extent) const noexcept;
  /// Removes the name, so that the memory goes when the last process that maps it does.
  void unlink() noexcept;

 private:
  SharedFile() = default;
  [[nodiscard]] bool has_room_for(std::uint64_t size_bytes) const;

  Address address_;
};

}  // namespace bsp::detail
