#pragma once

#include <memory>
#include <sstream>
#include <string>

// Boost 1.74's other headers use these two without including them.
#include <boost/serialization/library_version_type.hpp>
#include <boost/serialization/version.hpp>
//
#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>
#include <boost/serialization/string.hpp>
#include <boost/serialization/utility.hpp>
#include <boost/serialization/vector.hpp>

#include <bsp/runtime/detail/codec.hpp>

/// \file
/// Lets Var, Queue and the collectives carry any type that Boost.Serialization can write. Link to
/// `bsp::boost`; Boost.MPI is not needed. Given a struct such as
///
///     struct Path {
///       std::vector<int> nodes;
///       template <class Archive> void serialize(Archive& archive, unsigned) { archive & nodes; }
///     };
///
/// a `bsp::Queue<Path>` sends each value as a binary archive, whose size counts towards h. The type
/// needs a default constructor, which may be private. A Sendable type is still sent as its bytes,
/// even if it has a `serialize` function.

namespace bsp::detail {

namespace serializable {

/// As general as Boost's default `serialize`, so that a call is ambiguous unless the type has a
/// more specific overload.
template <class Archive, class T>
void serialize(Archive& archive, T& value, unsigned version);

/// T has a free `serialize` function.
template <class T>
concept ByFunction = requires(boost::archive::binary_oarchive& archive, T& value) {
  serialize(archive, value, boost::serialization::version_type(0));
};

struct NameProbe {
  int serialize;
};

template <class T>
struct WithNameProbe : T, NameProbe {};

/// T has a member called `serialize`, which may be private: that name is then ambiguous in
/// WithNameProbe. A final class cannot be tested in this way, and is assumed to have one.
template <class T>
concept ByMember =
    std::is_class_v<T> && (std::is_final_v<T> || !requires { &WithNameProbe<T>::serialize; });

}  // namespace serializable

template <class T>
  requires(!std::is_pointer_v<T> && (serializable::ByMember<T> || serializable::ByFunction<T>))
struct Archiver<T> {
  static constexpr unsigned flags = boost::archive::no_header | boost::archive::no_codecvt;

  [[nodiscard]] static std::string save(const T& value) {
    std::stringbuf buffer;
    boost::archive::binary_oarchive(buffer, flags) << value;
    return std::move(buffer).str();
  }

  [[nodiscard]] static T load(Bytes bytes) {
    struct Reader : std::streambuf {
      explicit Reader(std::span<char> text) {
        setg(text.data(), text.data(), text.data() + text.size());
      }
    };
    Reader reader({const_cast<char*>(reinterpret_cast<const char*>(bytes.data())), bytes.size()});
    boost::archive::binary_iarchive archive(reader, flags);
    // Construct through boost::serialization::access, since the default constructor may be private.
    union Room {
      Room() {}
      ~Room() {}
      T value;
    } room;
    boost::serialization::access::construct(&room.value);
    const std::unique_ptr<T, void (*)(T*)> owner(&room.value, std::destroy_at<T>);
    archive >> room.value;
    return std::move(room.value);
  }
};

}  // namespace bsp::detail
