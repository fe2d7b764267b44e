// Reads NumPy's .npz format: a zip archive of .npy files.
#pragma once

#include <dlfcn.h>
#include <zip.h>

#include <memory>

#include "ingot/host/npy.hpp"

namespace ingot::inline INGOT_ISA::detail::npz {

// libzip is loaded on first use, so that ingot stays a library of headers with nothing to link. Debian and
// Ubuntu number the same interface 4, and others 5.
inline void* libzip() {
  static void* const library = [] {
    void* const own = dlopen("libzip.so.5", RTLD_LAZY);
    return own != nullptr ? own : dlopen("libzip.so.4", RTLD_LAZY);
  }();
  return library;
}
#define INGOT_ZIP(name) reinterpret_cast<decltype(&zip_##name)>(dlsym(libzip(), "zip_" #name))

inline constexpr const char* damaged = "the archive is damaged or cut short";

// `allowance` counts down the bytes that the archive may still give.
inline std::string read_member(zip_t* archive, zip_uint64_t index, std::uint64_t& allowance,
                               FileArray& array) {
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> member(INGOT_ZIP(fopen_index)(archive, index, 0),
                                                                 INGOT_ZIP(fclose));
  if (!member) return std::string("it cannot be read: ") + INGOT_ZIP(strerror)(archive);
  std::string content;
  char block[1 << 14];
  for (zip_int64_t count = 0; (count = INGOT_ZIP(fread)(member.get(), block, sizeof block)) != 0;) {
    if (count < 0) return std::string("it is damaged: ") + INGOT_ZIP(file_strerror)(member.get());
    if (__builtin_sub_overflow(allowance, count, &allowance)) return damaged;
    content.append(block, static_cast<std::size_t>(count));
  }
  return npy::read(content, array);
}

// `subject` becomes the name of the array at fault.
inline std::string read(std::string_view bytes, FileArrays& arrays, std::string& subject) {
  if (libzip() == nullptr) return "a .npz file needs libzip's shared library, which cannot be loaded";
  zip_source_t* source = INGOT_ZIP(source_buffer_create)(bytes.data(), bytes.size(), 0, nullptr);
  const std::unique_ptr<zip_t, void (*)(zip_t*)> archive(
      INGOT_ZIP(open_from_source)(source, ZIP_RDONLY, nullptr), INGOT_ZIP(discard));
  if (!archive) {
    INGOT_ZIP(source_free)(source);
    return damaged;
  }
  // Deflate's best ratio. Members that share their bytes could fill any memory.
  std::uint64_t allowance = std::uint64_t{1032} * bytes.size();
  for (zip_uint64_t index = 0;; ++index) {
    const char* name = INGOT_ZIP(get_name)(archive.get(), index, 0);
    if (name == nullptr) break;
    subject = name;
    if (!subject.ends_with(".npy"))
      return "it is no NumPy array; a PyTorch or Keras file must be saved as .npz or .safetensors";
    subject.resize(subject.size() - 4);
    if (arrays.contains(subject)) return "the file holds it twice";
    if (std::string failure = read_member(archive.get(), index, allowance, arrays[subject]); !failure.empty())
      return failure;
    subject.clear();
  }
  return "";
}

#undef INGOT_ZIP

}  // namespace ingot::inline INGOT_ISA::detail::npz
