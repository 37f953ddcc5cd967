#pragma once

#include <filesystem>

#include "checkpoint/items/item.hpp"
#include "checkpoint/storage/draft.hpp"

namespace bsp::detail {

/// The state behind a Checkpoint, and the order of the steps that save and restore it. Rank 0 deals
/// with the file's name and structure, and all ranks with its values. After each step that can
/// fail they agree on the outcome, so that all throw together.
class CheckpointState {
 public:
  CheckpointState(World& world, std::string path) : world_(world), path_(std::move(path)) {}

  [[nodiscard]] World& world() const { return world_; }
  void add(std::string_view name, ItemPointer item);
  bool restore(const Site& site);
  void save(const Site& site);
  void require_writable();

 private:
  struct Entry {
    std::string name;
    ItemPointer item;
    /// Its part of `arrays_`.
    std::size_t first_array = 0;
    std::size_t array_count = 0;
  };

  struct OpenFile {
    /// On rank 0, a descriptor that keeps the file from going away.
    std::unique_ptr<RankFile> hold;
    ArrayIo io;
  };

  [[nodiscard]] std::span<StoredArray> arrays_of(const Entry& entry) {
    return std::span(arrays_).subspan(entry.first_array, entry.array_count);
  }
  /// Makes `arrays_` those of the items.
  void describe(const Site& site);
  /// Ends the superstep, in which the ranks must agree on the arrays.
  void begin(const Site& site);
  void require_replicated(const Site& site);

  /// Collective: throws FileError on all ranks, with the complaint of the lowest that has one.
  void refuse_if_any(const std::string& complaint, const char* label = "agree");
  /// Collective: runs `step` on rank 0, and turns its std::runtime_error into a complaint.
  void on_rank_0(FunctionRef<void()> step, const char* label = "agree");
  /// Collective: gives all ranks rank 0's offsets, checksums and lengths, and its `path`.
  void share_places(std::string& path);

  /// On rank 0: where a save goes, with links resolved.
  [[nodiscard]] std::filesystem::path target() const;
  /// Collective: opens the target on all ranks, and makes `arrays_` its arrays. Null if there is no
  /// such file. All ranks then read that one file, even if another job replaces it.
  [[nodiscard]] std::unique_ptr<OpenFile> open_target();
  /// Collective: reads all of the file, and refuses it if it is damaged or has other settings.
  void verify(ArrayIo& io);
  /// On rank 0: returns the path of the new draft.
  [[nodiscard]] std::string begin_draft(std::optional<Draft>& draft) const;
  void write_new_file();

  World& world_;
  std::string path_;
  std::vector<Entry> entries_;
  std::vector<StoredArray> arrays_;
  /// Whether a file at the target was checked or written by this object.
  bool is_target_known_ = false;
  /// On rank 0: a dataset of the file last opened that no item has.
  std::string unclaimed_;
};

}  // namespace bsp::detail
