#include "galley/sandbox/base64.hpp"

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

namespace galley::sandbox {

std::string to_base64(std::string_view bytes) {
  namespace iterators = boost::archive::iterators;
  using Sextets = iterators::transform_width<std::string_view::const_iterator, 6, 8>;
  using Encoder = iterators::base64_from_binary<Sextets>;
  std::string encoded(Encoder(bytes.begin()), Encoder(bytes.end()));
  // Boost leaves the padding to its caller.
  return encoded.append((3 - bytes.size() % 3) % 3, '=');
}

}  // namespace galley::sandbox
