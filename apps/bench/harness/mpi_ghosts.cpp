#include "bench/harness/mpi_ghosts.hpp"

#include <cstring>

#include "bench/harness/timing.hpp"

namespace apps::bench {

MpiGhosts::Shift MpiGhosts::shift_along(const Geometry& geometry, const Triple& direction,
                                        int whole_axes) const {
  const Triple& ranks = geometry.ranks;
  const Triple own{rank_ / ranks[2] / ranks[1], rank_ / ranks[2] % ranks[1], rank_ % ranks[2]};
  const auto neighbour = [&](int sign) {
    int rank = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const int at = own[axis] + (sign * direction[axis]);
      if (!geometry.periodic[axis] && (at < 0 || at == ranks[axis])) return MPI_PROC_NULL;
      rank = (rank * ranks[axis]) + ((at + ranks[axis]) % ranks[axis]);
    }
    return rank;
  };
  Shift shift{neighbour(1), neighbour(-1),
              (9 * direction[0]) + (3 * direction[1]) + direction[2] + 13};
  Triple sent{};
  Triple received{};
  for (int axis = 0; axis < 3; ++axis) {
    const int width = geometry.ghosts[axis];
    const int owned = geometry.owned[axis];
    if (direction[axis] == 0) {
      shift.extents[axis] = axis < whole_axes ? sizes_[axis] : owned;
      sent[axis] = received[axis] = axis < whole_axes ? 0 : width;
    } else {
      shift.extents[axis] = width;
      sent[axis] = direction[axis] > 0 ? owned : width;
      received[axis] = direction[axis] > 0 ? 0 : owned + width;
    }
    shift.sent_offset = (shift.sent_offset * sizes_[axis]) + sent[axis];
    shift.received_offset = (shift.received_offset * sizes_[axis]) + received[axis];
  }
  if (packing_ == Packing::by_hand || shift.count() == 0) return shift;
  for (const auto& [first, type] :
       {std::pair(&sent, &shift.sent_type), std::pair(&received, &shift.received_type)}) {
    check_mpi(MPI_Type_create_subarray(3, sizes_.data(), shift.extents.data(), first->data(),
                                       MPI_ORDER_C, MPI_DOUBLE, type));
    check_mpi(MPI_Type_commit(type));
  }
  return shift;
}

void MpiGhosts::plan(const Geometry& geometry, bool by_axes) {
  check_mpi(MPI_Comm_rank(MPI_COMM_WORLD, &rank_));
  for (int axis = 0; axis < 3; ++axis)
    sizes_[axis] = geometry.owned[axis] + (2 * geometry.ghosts[axis]);
  stages_.resize(by_axes ? 3 : 1);
  for (int code = 0; code < 27; ++code) {
    const Triple direction{(code / 9) - 1, (code / 3 % 3) - 1, (code % 3) - 1};
    const auto moving_axes = 3 - std::ranges::count(direction, 0);
    if (moving_axes == 0 || (moving_axes > 1 && (by_axes || !geometry.is_box))) continue;
    const int stage = !by_axes || direction[0] != 0 ? 0 : direction[1] != 0 ? 1 : 2;
    Shift shift = shift_along(geometry, direction, stage);
    if (shift.count() > 0) stages_[stage].push_back(std::move(shift));
  }
}

MpiGhosts::~MpiGhosts() {
  for (Stage& stage : stages_) {
    for (Shift& shift : stage) {
      if (shift.sent_type == MPI_DATATYPE_NULL) continue;
      MPI_Type_free(&shift.sent_type);
      MPI_Type_free(&shift.received_type);
    }
  }
}

bool MpiGhosts::is_in_place(const Shift& shift, Fields fields) const {
  return fields.size() == 1 && shift.extents[0] * shift.extents[1] == 1;
}

void MpiGhosts::copy(const Shift& shift, const double* from, bool is_from_packed, double* to,
                     bool is_to_packed) const {
  const auto [planes, rows, length] = shift.extents;
  const Triple& source = is_from_packed ? shift.extents : sizes_;
  const Triple& target = is_to_packed ? shift.extents : sizes_;
  const std::ptrdiff_t from_row = source[2];
  const std::ptrdiff_t to_row = target[2];
  for (std::ptrdiff_t i = 0; i < planes; ++i) {
    const double* in = from + (i * source[1] * from_row);
    double* out = to + (i * target[1] * to_row);
    if (length == 1) {
      for (std::ptrdiff_t j = 0; j < rows; ++j) out[j * to_row] = in[j * from_row];
    } else if (length == 2) {
      for (std::ptrdiff_t j = 0; j < rows; ++j)
        std::memcpy(out + (j * to_row), in + (j * from_row), 2 * sizeof(double));
    } else {
      for (std::ptrdiff_t j = 0; j < rows; ++j)
        std::memcpy(out + (j * to_row), in + (j * from_row), length * sizeof(double));
    }
  }
}

void MpiGhosts::start_by_hand(Stage& stage, Fields fields) {
  for (Shift& shift : stage) {
    if (shift.from == MPI_PROC_NULL || shift.from == rank_) continue;
    const bool in_place = is_in_place(shift, fields);
    shift.received.resize(in_place ? 0 : shift.count() * fields.size());
    check_mpi(MPI_Irecv(in_place ? fields[0] + shift.received_offset : shift.received.data(),
                        shift.count() * static_cast<int>(fields.size()), MPI_DOUBLE, shift.from,
                        shift.tag, MPI_COMM_WORLD, &requests_.emplace_back()));
  }
  for (Shift& shift : stage) {
    if (shift.to == MPI_PROC_NULL || shift.to == rank_) continue;
    const bool in_place = is_in_place(shift, fields);
    shift.sent.resize(in_place ? 0 : shift.count() * fields.size());
    for (std::size_t i = 0; i < fields.size() && !in_place; ++i)
      copy(shift, fields[i] + shift.sent_offset, false, &shift.sent[i * shift.count()], true);
    check_mpi(MPI_Isend(in_place ? fields[0] + shift.sent_offset : shift.sent.data(),
                        shift.count() * static_cast<int>(fields.size()), MPI_DOUBLE, shift.to,
                        shift.tag, MPI_COMM_WORLD, &requests_.emplace_back()));
  }
  for (double* field : fields) {
    for (const Shift& shift : stage) {
      if (shift.to == rank_)
        copy(shift, field + shift.sent_offset, false, field + shift.received_offset, false);
    }
  }
}

void MpiGhosts::start(Stage& stage, Fields fields) {
  requests_.clear();
  if (packing_ == Packing::by_hand) return start_by_hand(stage, fields);
  for (double* field : fields) {
    for (const Shift& shift : stage) {
      check_mpi(MPI_Irecv(field, 1, shift.received_type, shift.from, shift.tag, MPI_COMM_WORLD,
                          &requests_.emplace_back()));
    }
  }
  for (double* field : fields) {
    for (const Shift& shift : stage) {
      check_mpi(MPI_Isend(field, 1, shift.sent_type, shift.to, shift.tag, MPI_COMM_WORLD,
                          &requests_.emplace_back()));
    }
  }
}

void MpiGhosts::test() {
  if (requests_.empty()) return;
  int is_done = 0;
  check_mpi(MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &is_done,
                        MPI_STATUSES_IGNORE));
  if (is_done != 0) requests_.clear();
}

void MpiGhosts::wait(Stage& stage, Fields fields) {
  check_mpi(MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE));
  for (const Shift& shift : stage) {
    for (std::size_t i = 0; i < fields.size() && !shift.received.empty(); ++i)
      copy(shift, &shift.received[i * shift.count()], true, fields[i] + shift.received_offset,
           false);
  }
}

void MpiGhosts::exchange(Fields fields) {
  for (Stage& stage : stages_) {
    start(stage, fields);
    wait(stage, fields);
  }
}

}  // namespace apps::bench
