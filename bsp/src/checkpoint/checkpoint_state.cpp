#include "checkpoint/checkpoint_state.hpp"

#include <cstdlib>

#include <fmt/format.h>
#include <unistd.h>

#include <bsp/collectives/broadcast.hpp>
#include <bsp/collectives/reduce.hpp>
#include <bsp/core/checkpoint_labels.hpp>

#include "checkpoint/storage/hdf5_format.hpp"
#include "checkpoint/storage/matching.hpp"
#include "checkpoint/storage/xdmf.hpp"
#include "core/files/file_writer.hpp"
#include "core/settings.hpp"
#include "core/system.hpp"

namespace bsp::detail {
namespace {

/// What all ranks need to know of an array in a file.
struct ArrayPlace {
  std::uint64_t offset;
  std::uint64_t length;
  std::uint64_t checksum;
  bool has_checksum;
};

std::filesystem::path resolved_file(const std::string& path) {
  try {
    const Destination destination = Destination::of(path);
    if (!destination.is_stream) return destination.path;
  } catch (const std::system_error& error) {
    const bool lacks_folder = !path.empty() && error.code() == std::errc::no_such_file_or_directory;
    throw std::runtime_error(lacks_folder ? "its folder does not exist"
                                          : "cannot be a checkpoint: " + error.code().message());
  }
  throw std::runtime_error("cannot be a checkpoint: it is a pipe or a device");
}

bool can_replace(const std::filesystem::path& file) {
  return access(file.c_str(), W_OK) == 0 && access(file.parent_path().c_str(), W_OK) == 0;
}

/// Finds a limit on the size of files before HDF5 meets it, even in memory.
void require_room_for(std::span<const StoredArray> arrays, const std::string& path) {
  RankFile file(path, RankFile::Mode::write, 0, false);
  constexpr std::uint64_t most_structure_bytes = 8192;
  std::uint64_t most_bytes = most_structure_bytes;
  for (const StoredArray& array : arrays) most_bytes += array.size_bytes() + most_structure_bytes;
  file.resize(most_bytes);
  if (!file.complaint().empty()) throw std::runtime_error(file.complaint());
}

}  // namespace

void CheckpointState::add(std::string_view name, ItemPointer item) {
  require_storable_name(world_, name);
  if (std::ranges::count(entries_, name, &Entry::name) > 0)
    team_of(world_).throw_usage(fmt::format("\"{}\" is added to a checkpoint twice", name));
  entries_.push_back({std::string(name), std::move(item)});
  is_target_known_ = false;
}

void CheckpointState::describe(const Site& site) {
  arrays_.clear();
  for (Entry& entry : entries_) {
    const std::vector<StoredArray> own = entry.item->arrays(site);
    entry.first_array = arrays_.size();
    entry.array_count = own.size();
    arrays_.insert(arrays_.end(), own.begin(), own.end());
  }
}

void CheckpointState::begin(const Site& site) {
  describe(site);
  std::string contents = "a checkpoint of";
  for (StoredArray array : arrays_) {
    if (array.length != StoredArray::Length::fixed) array.extents = {1};
    contents += fmt::format(" \"{}\" ({})", array.path, array.type_text());
  }
  team_of(world_).require_agreement(std::move(contents));
  world_.sync(site);
}

void CheckpointState::require_replicated(const Site& site) {
  std::vector<std::uint64_t> own;
  own.reserve(entries_.size());
  for (const Entry& entry : entries_) own.push_back(entry.item->replicated_hash());
  std::vector<std::uint64_t> on_rank_0 = own;
  bsp::broadcast(world_, on_rank_0, 0, "agree");
  const auto differing = std::ranges::mismatch(own, on_rank_0).in1;
  if (differing == own.end()) return;
  team_of(world_).throw_usage(
      fmt::format("\"{}\" differs from rank 0's, and a checkpoint keeps one value for all ranks; "
                  "add what each rank owns with its Distribution",
                  entries_[differing - own.begin()].name),
      &site);
}

void CheckpointState::refuse_if_any(const std::string& complaint, const char* label) {
  const int p = world_.size();
  const int first =
      bsp::all_reduce(world_, complaint.empty() ? p : world_.rank(), std::ranges::min, label);
  if (first == p) return;
  const std::string path = bsp::broadcast(world_, std::string(path_), 0, "refuse");
  throw FileError(path, bsp::broadcast(world_, std::string(complaint), first, "refuse"));
}

void CheckpointState::on_rank_0(FunctionRef<void()> step, const char* label) {
  std::string complaint;
  try {
    if (world_.rank() == 0) step();
  } catch (const std::runtime_error& error) {
    complaint = error.what();
  }
  refuse_if_any(complaint, label);
}

void CheckpointState::share_places(std::string& path) {
  std::vector<ArrayPlace> places;
  places.reserve(arrays_.size());
  for (const StoredArray& array : arrays_) {
    places.push_back({array.offset, array.element_count(), array.checksum.value_or(0),
                      array.checksum.has_value()});
  }
  bsp::broadcast(world_, path, 0, "agree");
  bsp::broadcast(world_, places, 0, "agree");
  for (std::size_t i = 0; i < arrays_.size(); ++i) {
    StoredArray& array = arrays_[i];
    array.offset = places[i].offset;
    array.checksum = places[i].has_checksum ? std::optional(places[i].checksum) : std::nullopt;
    if (array.length != StoredArray::Length::fixed) array.extents = {places[i].length};
  }
}

std::filesystem::path CheckpointState::target() const {
  std::filesystem::path real = resolved_file(path_);
  // A rehearsal must neither replace the state of a real run, nor skip its steps by going on from
  // that or from an earlier rehearsal.
  const char* folder = std::getenv(checkpoint_folder_variable);
  if (folder == nullptr || *folder == '\0') return real;
  return std::filesystem::path(folder) / fmt::format("{:x}.h5", hash_value(real));
}

std::unique_ptr<CheckpointState::OpenFile> CheckpointState::open_target() {
  std::unique_ptr<RankFile> hold;
  std::string path;
  on_rank_0([&] {
    unclaimed_.clear();
    if (!std::filesystem::exists(target())) return;
    path = target();
    hold = std::make_unique<RankFile>(path, RankFile::Mode::read, 0, false);
    if (!hold->open()) throw std::runtime_error(hold->complaint());
    unclaimed_ = match_with_file(arrays_, path);
    // Ranks in one process open the file anew after each sync.
    if (team_of(world_).transport().worker_count() > 0) path = hold->path_in_process();
  });
  share_places(path);
  if (path.empty()) return nullptr;
  std::unique_ptr<OpenFile> file(new OpenFile{nullptr, {world_, path, RankFile::Mode::read}});
  file->io.file().open();
  file->io.file().pause();
  refuse_if_any(file->io.file().complaint());
  on_rank_0([&] {
    if (!hold->is_at_its_path())
      throw std::runtime_error("was replaced as it was opened; does another job save here?");
  });
  file->hold = std::move(hold);
  return file;
}

void CheckpointState::verify(ArrayIo& io) {
  std::vector<std::uint64_t> checksums;
  checksums.reserve(arrays_.size());
  for (const StoredArray& array : arrays_)
    checksums.push_back(array.checksum ? io.checksum_of_share(array) : 0);
  bsp::all_reduce(world_, checksums, std::plus<>(), "verify");
  refuse_if_any(io.file().complaint());
  on_rank_0([&] {
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
      if (arrays_[i].checksum.value_or(0) == checksums[i]) continue;
      throw std::runtime_error(
          fmt::format("is damaged: the values of \"{}\" do not fit their checksum; if they were "
                      "edited on purpose, remove that attribute",
                      arrays_[i].path));
    }
    for (const Entry& entry : entries_) {
      const std::string difference = entry.item->difference(io, arrays_of(entry));
      if (!difference.empty()) throw std::runtime_error(difference);
    }
  });
}

std::string CheckpointState::begin_draft(std::optional<Draft>& draft) const {
  if (!unclaimed_.empty()) {
    throw std::runtime_error(fmt::format(
        "has {:?}, which a save would lose, since this run has not added it", unclaimed_));
  }
  return draft.emplace(target()).path();
}

void CheckpointState::require_writable() {
  std::optional<Draft> draft;
  std::string path;
  on_rank_0([&] { path = begin_draft(draft); });
  bsp::broadcast(world_, path, 0, "agree");
  ArrayIo io(world_, path, RankFile::Mode::write);
  io.file().open();
  io.file().flush();
  refuse_if_any(io.file().complaint());
}

bool CheckpointState::restore(const Site& site) {
  begin(site);
  const Phase phase = world_.phase("restore");
  const std::unique_ptr<OpenFile> file = open_target();
  if (!file) {
    require_writable();
    return false;
  }
  ArrayIo& io = file->io;
  verify(io);
  is_target_known_ = true;
  if (world_.rank() == 0 && !can_replace(target()))
    warn(path_ + ": this user cannot replace it, so a save will fail");
  for (const Entry& entry : entries_) entry.item->restore(io, arrays_of(entry));
  refuse_if_any(io.file().complaint());
  return true;
}

void CheckpointState::save(const Site& site) {
  // The compute before it is not the checkpoint's.
  begin(site);
  const Phase phase = world_.phase(checkpoint_phase);
  require_replicated(site);
  if (!is_target_known_) {
    if (const std::unique_ptr<OpenFile> file = open_target()) verify(file->io);
    describe(site);
  }
  write_new_file();
  is_target_known_ = true;
}

void CheckpointState::write_new_file() {
  for (const Entry& entry : entries_) entry.item->count(arrays_of(entry));
  std::optional<Draft> draft;
  std::string path;
  on_rank_0([&] {
    path = begin_draft(draft);
    require_room_for(arrays_, path);
    RankFile(path, RankFile::Mode::write, 0, false).reserve(lay_out_file(arrays_).file_bytes);
  });
  share_places(path);

  ArrayIo io(world_, path, RankFile::Mode::write);
  for (const Entry& entry : entries_) entry.item->save(io, arrays_of(entry));
  std::vector<std::uint64_t> checksums;
  checksums.reserve(arrays_.size());
  for (const StoredArray& array : arrays_) checksums.push_back(array.checksum.value_or(0));
  for (const StoredArray& array : arrays_)
    world_.work(0, static_cast<double>(array.size_bytes()) / world_.size());
  bsp::all_reduce(world_, checksums, std::plus<>(), checkpoint_write_label);

  on_rank_0([&] {
    for (std::size_t i = 0; i < arrays_.size(); ++i) arrays_[i].checksum = checksums[i];
    const FileStructure structure = lay_out_file(arrays_);
    for (const auto& [offset, bytes] : structure.pieces) io.file().write(offset, bytes);
    io.file().resize(structure.file_bytes);
  });
  io.file().flush();
  refuse_if_any(io.file().complaint(), "flush");
  on_rank_0(
      [&] {
        if (draft) draft->commit();
        write_xdmf_beside(target(), arrays_);
      },
      "commit");
}

}  // namespace bsp::detail
