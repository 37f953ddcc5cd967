#include "checkpoint/storage/xdmf.hpp"

#include <fstream>
#include <map>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bsp/core/output_file.hpp>

#include "core/system.hpp"

namespace bsp::detail {
namespace {

constexpr std::string_view xdmf_start =
    "<?xml version=\"1.0\"?>\n<!-- Describes a checkpoint of bsp, which rewrites it. -->\n";

std::string xml_text(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view("&<>\"").find(c) == std::string_view::npos) {
      escaped += c;
    } else {
      escaped += fmt::format("&#{};", int{c});
    }
  }
  return escaped;
}

class XdmfWriter {
 public:
  explicit XdmfWriter(std::string_view file_name) : file_name_(xml_text(file_name)) {
    // A reader would take the text before a colon for the kind of storage.
    if (file_name.find(':') != std::string_view::npos) file_name_.insert(0, "FILE:");
  }

  /// A mesh of the fields that have these extents, with a spacing of 1.
  [[nodiscard]] std::string mesh(const std::vector<std::size_t>& extents,
                                 std::span<const StoredArray> arrays) const {
    std::vector<std::size_t> points(3 - extents.size(), 1);
    points.insert(points.end(), extents.begin(), extents.end());
    std::string text = fmt::format(
        "  <Grid Name=\"grid {}\">\n"
        "   <Topology TopologyType=\"3DCoRectMesh\" Dimensions=\"{}\"/>\n"
        "   <Geometry GeometryType=\"ORIGIN_DXDYDZ\">\n"
        "    <DataItem Dimensions=\"3\">0 0 0</DataItem>\n"
        "    <DataItem Dimensions=\"3\">1 1 1</DataItem>\n"
        "   </Geometry>\n",
        fmt::join(extents, "x"), fmt::join(points, " "));
    for (const StoredArray& array : arrays) {
      if (array.role == StoredArray::Role::field && array.extents == extents)
        text += attribute(array, points);
    }
    return text + "  </Grid>\n";
  }

  [[nodiscard]] std::string cloud(const StoredArray& positions,
                                  std::span<const StoredArray> arrays) const {
    const std::size_t dimensions = positions.format.shape[0];
    if (dimensions == 1 || positions.element_count() == 0) return "";
    const std::string group = positions.path.substr(0, positions.path.find('/'));
    std::string text = fmt::format(
        "  <Grid Name=\"{}\">\n"
        "   <Topology TopologyType=\"Polyvertex\" NumberOfElements=\"{}\" NodesPerElement=\"1\"/>\n"
        "   <Geometry GeometryType=\"{}\">{}</Geometry>\n",
        xml_text(group), positions.element_count(), dimensions == 2 ? "XY" : "XYZ",
        data_item(positions, positions.shape()));
    for (const StoredArray& array : arrays) {
      if (array.role == StoredArray::Role::property && array.path.starts_with(group + "/"))
        text += attribute(array, array.extents);
    }
    return text + "  </Grid>\n";
  }

 private:
  [[nodiscard]] std::string data_item(const StoredArray& array,
                                      const std::vector<std::size_t>& shape) const {
    using enum NumberFormat::Kind;
    const NumberFormat& format = array.format;
    const bool is_signed = format.kind == signed_integer;
    const char* integer =
        format.number_bytes == 1 ? (is_signed ? "Char" : "UChar") : (is_signed ? "Int" : "UInt");
    return fmt::format(
        R"(<DataItem Dimensions="{}" NumberType="{}" Precision="{}" Format="HDF">{}:/{}</DataItem>)",
        fmt::join(shape, " "), format.kind == real ? "Float" : integer, format.number_bytes,
        file_name_, xml_text(array.path));
  }

  /// Readers take scalars and vectors of three. Any other element becomes a scalar for each number.
  [[nodiscard]] std::string attribute(const StoredArray& array,
                                      std::vector<std::size_t> points) const {
    constexpr std::size_t most_components = 32;
    const std::size_t components = array.element_bytes() / array.format.number_bytes;
    const bool is_struct = components > 1 && array.format.number_bytes == 1;
    if (array.format.kind == NumberFormat::Kind::complex || is_struct ||
        components > most_components)
      return "";
    const std::string name = xml_text(array.path.substr(array.path.find('/') + 1));
    constexpr std::string_view form =
        "   <Attribute Name=\"{}\" AttributeType=\"{}\" Center=\"Node\">{}</Attribute>\n";
    if (components == 3) points.push_back(3);
    if (components == 1 || components == 3)
      return fmt::format(form, name, components == 1 ? "Scalar" : "Vector",
                         data_item(array, points));
    std::string text;
    for (std::size_t i = 0; i < components; ++i)
      text +=
          fmt::format(form, fmt::format("{}[{}]", name, i), "Scalar", component(array, points, i));
    return text;
  }

  [[nodiscard]] std::string component(const StoredArray& array,
                                      const std::vector<std::size_t>& points,
                                      std::size_t number) const {
    const std::vector<std::size_t> shape = array.shape();
    std::vector<std::size_t> first(shape.size());
    std::vector<std::size_t> counts = shape;
    for (std::size_t axis = shape.size(); axis-- > array.extents.size(); number /= shape[axis]) {
      first[axis] = number % shape[axis];
      counts[axis] = 1;
    }
    return fmt::format(
        R"(<DataItem ItemType="HyperSlab" Dimensions="{}"><DataItem Dimensions="3 {}">{} {} {}</DataItem>{}</DataItem>)",
        fmt::join(points, " "), shape.size(), fmt::join(first, " "),
        fmt::join(std::vector(shape.size(), 1), " "), fmt::join(counts, " "),
        data_item(array, shape));
  }

  std::string file_name_;
};

std::string xdmf_grids(std::string_view file_name, std::span<const StoredArray> arrays) {
  const XdmfWriter writer(file_name);
  std::map<std::vector<std::size_t>, int> fields_by_extents;
  std::string text;
  for (const StoredArray& array : arrays) {
    if (array.role == StoredArray::Role::positions) text += writer.cloud(array, arrays);
    if (array.role == StoredArray::Role::field && fields_by_extents[array.extents]++ == 0)
      text += writer.mesh(array.extents, arrays);
  }
  return text;
}

}  // namespace

void write_xdmf_beside(const std::filesystem::path& checkpoint,
                       std::span<const StoredArray> arrays) {
  const std::string grids = xdmf_grids(checkpoint.filename().native(), arrays);
  if (grids.empty()) return;
  const std::string text = fmt::format(
      "{}<Xdmf Version=\"2.0\">\n <Domain>\n{} </Domain>\n</Xdmf>\n", xdmf_start, grids);
  const std::string path = checkpoint.native() + ".xdmf";
  std::string earlier(text.size() + 1, '\0');
  earlier.resize(std::ifstream(path).read(earlier.data(), std::ssize(earlier)).gcount());
  // A description that the user has written, with real coordinates perhaps, stays.
  if (earlier == text || !(earlier.empty() || earlier.starts_with(xdmf_start))) return;
  try {
    OutputFile file(path);
    file.write(text);
    file.commit();
  } catch (const FileError& error) {
    warn(error.what());
  }
}

}  // namespace bsp::detail
