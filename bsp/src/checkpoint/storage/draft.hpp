#pragma once

#include <filesystem>

namespace bsp::detail {

/// An empty file beside a checkpoint, which replaces it once it is whole. Only rank 0 has one.
/// Failures throw std::runtime_error with the cause.
class Draft {
 public:
  /// `target` has its links resolved. Removes the drafts that killed runs have left.
  explicit Draft(std::filesystem::path target);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  /// Removes the file, unless it was committed.
  ~Draft();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// The contents must be on the disk already.
  void commit();

 private:
  std::filesystem::path target_;
  std::filesystem::path path_;
};

}  // namespace bsp::detail
