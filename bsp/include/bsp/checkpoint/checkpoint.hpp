#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include <bsp/core/error.hpp>
#include <bsp/core/number_format.hpp>
#include <bsp/distribution/distributed_array.hpp>
#include <bsp/grid/grid.hpp>
#include <bsp/particles/particles.hpp>

namespace bsp {
namespace detail {

class CheckpointState;

/// Type-erased access to a value that all ranks have alike.
struct ReplicatedAccess {
  NumberFormat format;
  /// Set for a vector or a string, whose length is part of its value.
  bool is_list;
  /// Whether equal values have equal bytes.
  bool is_comparable;
  /// Returns the bytes, after giving a list a new length if there is one.
  std::function<MutableBytes(std::optional<std::size_t>)> bytes;
};

/// The same for the elements that a Distribution gives to this rank.
/// Returns a field in host memory. The argument says whether its values will be written.
using FieldGetter = std::function<FieldData(bool)>;

template <class P>
concept AnyParticles = !std::is_const_v<P> && requires(const P& particles) {
  { particles.erased() } -> std::same_as<const ParticlesHandle&>;
};

struct DistributedAccess {
  NumberFormat format;
  std::function<Distribution()> distribution;
  std::function<MutableBytes()> bytes;
};

}  // namespace detail

/// Saves a program's state to one HDF5 file, and restores it on any number of ranks. Link to
/// `bsp::checkpoint`.
///
///     bsp::Checkpoint checkpoint(world, "run.h5");
///     checkpoint.add("step", step);
///     checkpoint.add("u", u);
///     if (!checkpoint.restore()) set_initial_values(u);
///     while (step < steps) {
///       advance(u);
///       if (++step % 100 == 0) checkpoint.save();
///     }
///
/// At a barrier nothing is in flight, so the program's variables are its whole state. The
/// Checkpoint refers to the variables that it is given, which must outlive its last call, as the
/// World must. They may be assigned to and swapped. Every rank adds the same names and types in the
/// same order; that does not communicate. A name that is taken or empty, or has a '/' or a ':',
/// throws UsageError.
///
/// All ranks must see the same file system. On Lustre, give the folder a stripe count
/// (`lfs setstripe -c -1`). HDF5 lays out the file on rank 0 and is not called for the values, so a
/// serial HDF5 serves any MPI, and rehearsals too. docs/formats.md describes the file.
///
/// Under `bsp rehearse` the file is neither read nor replaced, since each run has a folder of its
/// own. To let it use the file, run the program through `env BSP_CHECKPOINT_FOLDER=`.
class Checkpoint {
 public:
  /// Touches no file. Only rank 0's `path` is used. Throws Error if bsp was built without HDF5.
  Checkpoint(World& world, std::string path);
  /// Takes over the path and all that was added.
  Checkpoint(Checkpoint&&) noexcept;
  /// Forgets what was added here, without saving it, and takes over the other's path and variables.
  Checkpoint& operator=(Checkpoint&&) noexcept;
  /// Does not save, and does not communicate.
  ~Checkpoint();

  /// Adds a number, an array or a struct that is the same on all ranks, and is saved once. `save`
  /// throws UsageError if the ranks' values differ; it cannot tell for a struct that has padding or
  /// reals.
  template <Sendable T>
    requires(!std::is_const_v<T>)
  void add(std::string_view name, T& value) {
    add_replicated(name, {detail::number_format<T>(), false, detail::has_no_padding<T>(),
                          [&value](auto) { return detail::mutable_bytes_of(value); }});
  }
  /// Adds a vector that is the same on all ranks. `restore` resizes it to the length in the file.
  template <Sendable T>
  void add(std::string_view name, std::vector<T>& values) {
    add_list(name, values);
  }
  /// Adds a text that is the same on all ranks. `restore` resizes it likewise.
  void add(std::string_view name, std::string& text) { add_list(name, text); }

  /// Adds the owned points of a Field. Its ghosts, and any boundary values in them, are neither
  /// saved nor restored.
  template <class T, std::size_t D>
  void add(std::string_view name, Field<T, D>& field) {
    add_field(name, detail::number_format<T>(), [&field](bool) { return field.erased(); });
  }
  /// The same for a gpu::Field, whose values pass through the host.
  template <detail::DeviceField F>
  void add(std::string_view name, F& field) {
    add_field(name, detail::number_format<typename F::Element>(),
              [&field](bool is_written) { return field.erased_on_host(is_written); });
  }
  /// Adds the ids, the positions and all named properties of Particles or `gpu::Particles`, in
  /// order of id. `restore` replaces the particles, moves them to their owners, and leaves no
  /// ghosts.
  ///
  /// Ids should differ. Particles of one id are kept, but are sorted on one rank, and in an order
  /// that depends on p.
  ///
  /// Cost: a save takes 9 bytes of memory for each particle. If the ids are not consecutive numbers
  /// it sorts them, which takes about 100 bytes for each, and 40 on every rank for each other rank.
  template <detail::AnyParticles P>
  void add(std::string_view name, P& particles) {
    add_particles(name, [&particles] { return particles.erased(); });
  }
  /// Adds the elements of a DistributedArray, by global index. `restore` places them by the
  /// distribution that the array has then.
  template <class T>
  void add(std::string_view name, DistributedArray<T>& array) {
    add_distributed(name, {detail::number_format<T>(), [&array] { return array.distribution(); },
                           [&array] { return std::as_writable_bytes(array.local()); }});
  }
  /// Adds a distributed vector of your own. `owned` holds this rank's elements under
  /// `distribution`, which is copied.
  template <WritableSpan R>
    requires Sendable<ElementOf<R>>
  void add(std::string_view name, R& owned, const Distribution& distribution) {
    add_distributed(name,
                    {detail::number_format<ElementOf<R>>(), [distribution] { return distribution; },
                     [&owned] { return std::as_writable_bytes(detail::span_of(owned)); }});
  }

  /// Adds a setting, such as a time step, that a file must have the same value of. It is copied.
  template <class T>
    requires std::is_arithmetic_v<T>
  void require(std::string_view name, T value) {
    add_setting(name, detail::number_format<Setting<T>>(),
                detail::bytes_of(static_cast<Setting<T>>(value)));
  }
  /// Adds a setting that is an array of numbers, such as the size of a box.
  template <class T, std::size_t N>
    requires std::is_arithmetic_v<T>
  void require(std::string_view name, const std::array<T, N>& values) {
    std::array<Setting<T>, N> stored{};
    std::ranges::copy(values, stored.begin());
    add_setting(name, detail::number_format<decltype(stored)>(), detail::bytes_of(stored));
  }
  /// Adds a setting that is a text, such as the name of a method.
  void require(std::string_view name, std::string_view text) {
    add_setting(name, {}, std::as_bytes(std::span(text)));
  }

  /// Sets all that was added to the values in the file, and returns true. If there is no file it
  /// checks that all ranks can write one, and returns false. Collective; first ends the superstep.
  ///
  /// It checks the whole file before it changes any variable. It throws FileError on all ranks,
  /// with the file's name and the cause, for a file that is damaged, cut short, no checkpoint, or
  /// one of other names, types, sizes or settings. The file and the variables are then unchanged,
  /// and the World can still be used.
  ///
  /// A program may restore part of a file, but then not save over it. It may also restore a file
  /// that another job keeps replacing: it gets one whole version, or is refused if the two meet as
  /// it opens the file. The ledger has the call as the phase `restore`.
  ///
  /// Cost: the file is read twice, first to check it.
  bool restore(Site site = std::source_location::current());

  /// After `restore`: throws FileError at once, and not after hours, if a save could not replace
  /// the file. Without this call `restore` only warns, since a program may just read. Collective.
  ///
  /// Cost: a few short supersteps, in which every rank opens an empty draft of the file.
  void require_writable();

  /// Writes a new file beside the old one, and replaces that once the new one is whole and on the
  /// disk. Collective; first ends the superstep, so that pending requests are part of the state.
  /// Unread messages in a Queue are not.
  ///
  /// After a kill, a power cut or a full disk, the path thus holds the last whole checkpoint. The
  /// disk needs room for two. The new file is called `FILE.draft-...` until it is renamed, and the
  /// next save removes a draft that was left. A checkpoint of the same problem is replaced whatever
  /// its step, so call `restore` first. Attributes that you have added to it are not kept.
  ///
  /// Throws FileError on all ranks if it cannot write, or if there is a file that `restore` would
  /// refuse or that holds more than was added. The old file is then unchanged, and the World can
  /// still be used. The ledger has the call as the phase `checkpoint`.
  ///
  /// It also writes `FILE.xdmf`, which ParaView opens with its "XDMF Reader". That lists the
  /// fields, with a spacing of 1 and the last axis as x, and particles in 2 or 3 dimensions;
  /// complex values and structs are left out. Remove its comment line to keep a version of your
  /// own.
  ///
  /// Cost: each rank writes one range of each array. If its own elements are not consecutive in the
  /// file, as in the blocks of a Grid, it collects that range in 32 supersteps, with buffers of
  /// about a tenth of its share.
  void save(Site site = std::source_location::current());

 private:
  template <class T>
  using Setting = std::conditional_t<std::integral<T>, std::int64_t, double>;

  template <class List>
  void add_list(std::string_view name, List& list) {
    using T = typename List::value_type;
    add_replicated(name, {detail::number_format<T>(), true, detail::has_no_padding<T>(),
                          [&list](std::optional<std::size_t> length) {
                            if (length) list.resize(*length);
                            return std::as_writable_bytes(std::span(list));
                          }});
  }
  void add_replicated(std::string_view name, detail::ReplicatedAccess access);
  void add_distributed(std::string_view name, detail::DistributedAccess access);
  void add_field(std::string_view name, detail::NumberFormat format, detail::FieldGetter field);
  void add_particles(std::string_view name, std::function<detail::ParticlesHandle()> particles);
  void add_setting(std::string_view name, const detail::NumberFormat& format, detail::Bytes value);
  [[nodiscard]] detail::CheckpointState& state() const;

  std::unique_ptr<detail::CheckpointState> state_;
};

}  // namespace bsp
