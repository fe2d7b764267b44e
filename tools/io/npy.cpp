#include "io/npy.hpp"

#include "error.hpp"
#include "format.hpp"
#include "ingot/host/npy.hpp"
#include "io/decoders.hpp"

namespace ingot::tool {

bool is_npy(std::string_view bytes) { return bytes.starts_with(detail::npy::magic); }

Array parse_npy(std::string_view bytes) {
  Array array;
  if (const std::string failure = detail::npy::read(bytes, array); !failure.empty()) throw Error(failure);
  return array;
}

Array array_in(std::string_view bytes, const std::string& name, bool needs_name) {
  if (!detail::is_zip(bytes)) return parse_npy(bytes);
  detail::FileArrays arrays = read_npz(bytes);
  if (arrays.contains(name)) return std::move(arrays[name]);
  if (arrays.size() == 1 && !needs_name) return std::move(arrays.begin()->second);
  std::vector<std::string> names;
  for (const auto& [own, array] : arrays) names.push_back(printable(own));
  throw Error(cat("it has no array named '", name, "'; it has '", join(names, "', '"), "'"));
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
