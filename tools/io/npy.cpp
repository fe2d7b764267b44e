#include "io/npy.hpp"

#include "error.hpp"
#include "format.hpp"
#include "ingot/weights/npy.hpp"

namespace ingot::tool {

bool is_npy(std::string_view bytes) { return bytes.starts_with(detail::npy::magic); }

Array parse_npy(std::string_view bytes) {
  Array array;
  if (const std::string failure = detail::npy::read(bytes, array); !failure.empty()) throw Error(failure);
  return array;
}

std::string format_npy(const Array& array) {
  const std::string_view code =
      std::ranges::find(detail::npy::types, array.type, &detail::npy::Type::name)->code;
  std::string header =
      cat("{'descr': '", code.back() == '1' ? '|' : '<', code, "', 'fortran_order': False, 'shape': (",
          join(array.dims), array.dims.size() == 1 ? "," : "", "), }");
  header.append(63 - (10 + header.size()) % 64, ' ') += '\n';
  return cat(detail::npy::magic, '\x01', '\0', static_cast<char>(header.size() % 256),
             static_cast<char>(header.size() / 256), header) +
         array.data;
}

}  // namespace ingot::tool
