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

// Lets Var, Queue and the collectives carry what Boost.Serialization can write, as a binary
// archive. A trivially copyable type still travels as its bytes. It does not need Boost.MPI.
namespace bsp::detail {

namespace serializable {

/// As general as Boost's own, so that a call is ambiguous unless the type has a better one.
template <class Archive, class T>
void serialize(Archive& archive, T& value, unsigned version);

template <class T>
concept ByFunction = requires(boost::archive::binary_oarchive& archive, T& value) {
  serialize(archive, value, boost::serialization::version_type(0));
};

struct Rival {
  int serialize;
};

template <class T>
struct WithRival : T, Rival {};

/// The member may be private; but if there is one, its name is ambiguous here.
template <class T>
concept ByMember =
    std::is_class_v<T> && (std::is_final_v<T> || !requires { &WithRival<T>::serialize; });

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
    // By way of Boost's friend, since the default constructor may be private.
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
