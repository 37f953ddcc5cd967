#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <tuple>
#include <vector>

#include <mpi.h>

#include "trace/calls.hpp"

namespace bsp::detail::trace {

/// An argument as a register or a stack slot holds it. No MPI call takes a floating-point value or
/// a structure, and on Linux the caller removes the arguments, so one function type serves to pass
/// any call on: the callee never looks at the surplus words.
using Word = std::uintptr_t;
/// The longest call is MPI_Rget_accumulate, with Fortran's error argument.
using Words = std::array<Word, 14>;
using AnyFunction = Word (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word,
                             Word, Word);

enum class Language : std::uint8_t { c, fortran };

/// The arguments of one intercepted call, read in the terms of C whatever the caller's language.
class Arguments {
 public:
  using Place = Signature::Place;

  Arguments(CallId id, Language language, const void* caller, const Words& words)
      : id_(id), is_fortran_(language == Language::fortran), caller_(caller), words_(words) {}

  [[nodiscard]] CallId id() const { return id_; }
  [[nodiscard]] Role role() const { return calls[id_].role; }
  [[nodiscard]] const Signature& signature() const { return calls[id_].signature; }
  /// The address to which the call returns.
  [[nodiscard]] const void* caller() const { return caller_; }
  [[nodiscard]] bool is_fortran() const { return is_fortran_; }
  [[nodiscard]] static bool has(Place place) { return place != Signature::absent; }

  Word pass_to(AnyFunction function) const { return std::apply(function, words_); }
  [[nodiscard]] bool has_succeeded(Word result) const {
    if (!is_fortran_) return static_cast<int>(result) == MPI_SUCCESS;
    // With mpi_f08 the error argument is optional.
    const auto* error = pointer<MPI_Fint>(signature().argument_count);
    return error == nullptr || *error == MPI_SUCCESS;
  }

  [[nodiscard]] Word word(int place) const { return words_[static_cast<std::size_t>(place)]; }
  template <class T>
  [[nodiscard]] T* pointer(int place) const {
    return std::bit_cast<T*>(word(place));
  }

  [[nodiscard]] int integer(Place place) const {
    return is_fortran_ ? element(place) : static_cast<int>(word(place));
  }
  /// An element of a list of integers, or an integer that the call has written.
  [[nodiscard]] int element(Place place, int index = 0) const { return pointer<int>(place)[index]; }
  /// Like `element`, for the index of a request, which Fortran counts from 1.
  [[nodiscard]] int request_index(Place place, int index = 0) const {
    const int value = element(place, index);
    return is_fortran_ && value != MPI_UNDEFINED ? value - 1 : value;
  }

  [[nodiscard]] MPI_Comm communicator() const {
    const Place place = signature().communicator;
    return is_fortran_ ? PMPI_Comm_f2c(element(place)) : handle<MPI_Comm>(place);
  }
  [[nodiscard]] MPI_Win window() const {
    const Place place = signature().window;
    return is_fortran_ ? PMPI_Win_f2c(element(place)) : handle<MPI_Win>(place);
  }
  [[nodiscard]] MPI_Group group() const {
    const Place place = signature().group;
    return is_fortran_ ? PMPI_Group_f2c(element(place)) : handle<MPI_Group>(place);
  }
  [[nodiscard]] MPI_Op operation() const {
    const Place place = signature().operation;
    return is_fortran_ ? PMPI_Op_f2c(element(place)) : handle<MPI_Op>(place);
  }
  [[nodiscard]] int request_count() const {
    return has(signature().request_count) ? integer(signature().request_count) : 1;
  }
  [[nodiscard]] MPI_Request request(int index = 0) const {
    const Place place = signature().requests;
    return is_fortran_ ? PMPI_Request_f2c(element(place, index))
                       : pointer<MPI_Request>(place)[index];
  }

  /// The size of the data, for the partner with index `partner` where counts or types are lists.
  [[nodiscard]] std::uint64_t bytes(const Signature::Data& data, int partner = 0) const {
    if (!has(data.type) && !has(data.types)) return 0;
    int count = 1;
    if (has(data.count)) count = integer(data.count);
    if (has(data.counts)) count = element(data.counts, partner);
    // Without data the type may be a null handle.
    if (count <= 0) return 0;
    MPI_Count size = 0;
    PMPI_Type_size_x(type(data, partner), &size);
    return static_cast<std::uint64_t>(count) * static_cast<std::uint64_t>(size);
  }

  /// Has the call write its statuses into `room`, if the caller ignores them.
  void keep_statuses(std::vector<MPI_Status>& room, int count) {
    const void* given = pointer<void>(signature().statuses);
    const bool are_ignored = is_fortran_
                                 ? given == MPI_F_STATUS_IGNORE || given == MPI_F_STATUSES_IGNORE
                                 : given == MPI_STATUS_IGNORE;
    if (!are_ignored) return;
    room.resize(static_cast<std::size_t>(count));
    words_[static_cast<std::size_t>(signature().statuses)] = std::bit_cast<Word>(room.data());
  }
  [[nodiscard]] MPI_Status status(int index = 0) const {
    // A Fortran status is as long as a C one.
    MPI_Status* given = pointer<MPI_Status>(signature().statuses) + index;
    if (!is_fortran_) return *given;
    MPI_Status converted{};
    PMPI_Status_f2c(reinterpret_cast<MPI_Fint*>(given), &converted);
    return converted;
  }

 private:
  /// A handle is a pointer in Open MPI, and an integer in MPICH.
  template <class Handle>
  [[nodiscard]] Handle handle(Place place) const {
    if constexpr (std::is_pointer_v<Handle>) {
      return std::bit_cast<Handle>(word(place));
    } else {
      return static_cast<Handle>(word(place));
    }
  }

  [[nodiscard]] MPI_Datatype type(const Signature::Data& data, int partner) const {
    if (is_fortran_)
      return PMPI_Type_f2c(has(data.types) ? element(data.types, partner) : element(data.type));
    return has(data.types) ? pointer<MPI_Datatype>(data.types)[partner]
                           : handle<MPI_Datatype>(data.type);
  }

  CallId id_;
  bool is_fortran_;
  const void* caller_;
  Words words_;
};

}  // namespace bsp::detail::trace
