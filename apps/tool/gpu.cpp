#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bsp/core/input_file.hpp>
#include <bsp/core/units.hpp>
#include <bsp/report/gpu.hpp>

#include "common/application.hpp"
#include "tool/commands.hpp"
#include "tool/values.hpp"

namespace apps::tool {
namespace {

/// A size that the user may give in bytes or in words.
struct Size {
  double bytes = -1;
  std::int64_t words = -1;

  void define(CommandLine& command, const std::string& prefix, const std::string& help) {
    command.bytes("--" + prefix + "bytes", bytes, help + ": 8e6, 64MiB");
    command.whole("--" + prefix + "words", words, 0, "The same, counted in words of 8 bytes");
  }
  [[nodiscard]] double in_bytes(const std::string& prefix) const {
    if (words >= 0 && bytes >= 0)
      throw WrongUsage(fmt::format("give either --{0}bytes or --{0}words, not both", prefix));
    return std::max({bytes, 8 * static_cast<double>(words), 0.0});
  }
};

struct GpuArguments {
  std::string gpu;
  std::int64_t sms = -1;
  std::int64_t warp_size = -1;
  std::int64_t flops = -1;
  Size memory;
  Size h2d;
  Size d2h;
  std::string items;
  std::int64_t blocks = -1;
  std::string block = "256";
  std::string tile;
  std::int64_t registers = 32;
  double shared = 0;
  double branch_efficiency = 1;
  std::int64_t stride = 1;
  bool single = false;
  bool json = false;
};

bsp::Launch::Shape parse_shape(const char* flag, std::string text) {
  const std::string typed = text;
  std::ranges::replace(text, 'x', ',');
  const std::vector<std::string> sizes = split_list(flag, text);
  bsp::Launch::Shape shape{1, 1, 1};
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    const auto size = static_cast<double>(bsp::to_whole_number(sizes[axis]).value_or(0));
    if (axis == shape.size() || size < 1 || size > 0x1p53) {
      throw WrongUsage(fmt::format("{}: {} is not one to three whole sizes, such as 1e6 or 40x31",
                                   flag, bsp::excerpt(typed)));
    }
    shape[axis] = size;
  }
  return shape;
}

bsp::Launch launch_of(const GpuArguments& arguments) {
  if (arguments.branch_efficiency > 1) throw WrongUsage("--branch-efficiency must be at most 1");
  if (arguments.blocks >= 0 && !arguments.items.empty())
    throw WrongUsage("give either --items or --blocks, not both");
  const auto block = parse_shape("--block", arguments.block);
  bsp::Launch launch{.flops = static_cast<double>(std::max<std::int64_t>(arguments.flops, 0)),
                     .bytes = arguments.memory.in_bytes(""),
                     .tile = arguments.tile.empty() ? block : parse_shape("--tile", arguments.tile),
                     .threads = block[0] * block[1] * block[2],
                     .shared_bytes = std::ceil(arguments.shared),
                     .registers = static_cast<double>(arguments.registers),
                     .branch_efficiency = arguments.branch_efficiency,
                     .stride = static_cast<double>(arguments.stride),
                     .element_bytes = arguments.single ? 4.0 : 8.0};
  if (!arguments.items.empty()) launch.items = parse_shape("--items", arguments.items);
  if (arguments.blocks >= 0) {
    launch.items = launch.tile;
    launch.items[0] *= static_cast<double>(arguments.blocks);
  }
  return launch;
}

bsp::Gpu card_of(const GpuArguments& arguments) {
  if (arguments.gpu.empty())
    throw WrongUsage("name a card with --gpu: a file, or one that bsp gpu alone lists");
  bsp::Gpu gpu = bsp::Gpu::find(arguments.gpu);
  print_warnings(gpu.warnings);
  if (arguments.sms > 1'000'000) throw WrongUsage("--sms must be at most 1e6");
  if (arguments.sms > 0) gpu.sms = static_cast<int>(arguments.sms);
  if (arguments.warp_size > 0 && arguments.warp_size != 32 && arguments.warp_size != 64)
    throw WrongUsage("--warp-size must be 32 or 64");
  if (arguments.warp_size > 0) gpu.warp_size = static_cast<int>(arguments.warp_size);
  return gpu;
}

void list_bundled(bool as_json) {
  std::vector<std::string> texts;
  for (const bsp::Gpu& gpu : bsp::Gpu::bundled())
    texts.push_back(as_json ? gpu.to_json() : bsp::report::gpu_file_text(gpu));
  print(as_json ? fmt::format("{{\"gpus\": [{}]}}\n", fmt::join(texts, ","))
                : fmt::format("{}", fmt::join(texts, "\n")));
}

int price(const GpuArguments& arguments) {
  const bsp::report::Offload offload{launch_of(arguments), arguments.h2d.in_bytes("h2d-"),
                                     arguments.d2h.in_bytes("d2h-")};
  const bool has_kernel =
      offload.launch != bsp::Launch{} || offload.h2d_bytes + offload.d2h_bytes > 0;
  if (!has_kernel && arguments.gpu.empty()) {
    list_bundled(arguments.json);
    return exit_done;
  }
  const bsp::Gpu gpu = card_of(arguments);
  if (has_kernel) {
    print(arguments.json ? offload_json(offload, gpu) : offload_text(offload, gpu));
  } else {
    print(arguments.json ? gpu.to_json() : bsp::report::gpu_file_text(gpu));
  }
  return exit_done;
}

}  // namespace

Action define_gpu(CommandLine& command) {
  const auto arguments = std::make_shared<GpuArguments>();
  command.text("--gpu CARD", arguments->gpu, "A GPU file, or a bundled card such as a100");
  command.whole("--sms", arguments->sms, 1,
                "Replace the card's number of streaming multiprocessors");
  command.whole("--warp-size", arguments->warp_size, 1, "Replace the card's warp size: 32 or 64");
  command.whole("--flops", arguments->flops, 0,
                "The floating-point operations of the whole kernel");
  arguments->memory.define(command, "", "The kernel's traffic to and from device memory");
  arguments->h2d.define(command, "h2d-", "The data copied to the device before the kernel");
  arguments->d2h.define(command, "d2h-", "The data copied back to the host after it");
  command.text("--items SHAPE", arguments->items,
               "The kernel's work items, along one to three axes: 1e6, 40x31");
  command.whole("--blocks", arguments->blocks, 1,
                "The number of thread blocks, in place of --items");
  command.text("--block SHAPE", arguments->block,
               "The threads of a block, along one to three axes, as in 32x8");
  command.text("--tile SHAPE", arguments->tile,
               "The work items of a block (default: one for each thread)");
  command.whole("--registers", arguments->registers, 1, "The registers of a thread");
  command.bytes("--shared", arguments->shared, "A block's shared memory: 4096, 48KiB");
  command.positive("--branch-efficiency", arguments->branch_efficiency,
                   "The fraction of a warp's lanes that branches leave active");
  command.whole("--stride", arguments->stride, 1,
                "The distance between the elements of neighbouring threads");
  command.flag("--single", arguments->single, "Use single precision, with elements of 4 bytes");
  command.flag("--json", arguments->json, "Print the result as JSON");
  command.example("List the bundled cards", "bsp gpu");
  command.example("Predict a kernel and the copy of its input on an A100",
                  "bsp gpu --gpu a100 --flops 2e9 --words 3e8 --h2d-bytes 800MB --items 1e8");
  return blaming_usage([arguments] { return price(*arguments); });
}

}  // namespace apps::tool
