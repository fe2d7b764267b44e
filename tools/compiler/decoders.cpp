#include "io/decoders.hpp"

#include <libexif/exif-data.h>
#include <sndfile.h>
#include <turbojpeg.h>

#include "compiler/process.hpp"
#include "error.hpp"
#include "format.hpp"
#include "ingot/host/npz.hpp"

namespace ingot::tool {

Sound decode_wav(std::string_view bytes) {
  const Descriptor copy(anonymous_file());
  if (!copy.write_all(bytes) || lseek(copy.number(), 0, SEEK_SET) != 0)
    throw Error("cannot write a temporary file: " + system_reason());
  SF_INFO info{};
  const std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file(sf_open_fd(copy.number(), SFM_READ, &info, SF_FALSE),
                                                         sf_close);
  if (!file) throw Error(cat("it is not a WAV file, or is damaged: ", sf_strerror(nullptr)));
  Sound sound{{}, info.channels, info.samplerate};
  std::vector<float> block(std::size_t{1024} * info.channels);
  while (const sf_count_t count = sf_read_float(file.get(), block.data(), std::ssize(block)))
    sound.samples.insert(sound.samples.end(), block.begin(), block.begin() + count);
  return sound;
}

Bitmap decode_jpeg(std::string_view bytes) {
  const std::unique_ptr<void, int (*)(tjhandle)> decoder(tjInitDecompress(), tjDestroy);
  const auto check = [&](int failed) {
    if (failed != 0) fail_to_decode(tjGetErrorStr2(decoder.get()));
  };
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  Bitmap bitmap;
  int subsampling = 0;
  int colours = 0;
  check(tjDecompressHeader3(decoder.get(), data, bytes.size(), &bitmap.width, &bitmap.height, &subsampling,
                            &colours));
  const bool is_ink = colours == TJCS_CMYK || colours == TJCS_YCCK;
  std::vector<unsigned char> values(bitmap.checked_size());
  check(tjDecompress2(decoder.get(), data, bytes.size(), values.data(), bitmap.width, 0, bitmap.height,
                      is_ink ? TJPF_CMYK : TJPF_RGBA, TJFLAG_STOPONWARNING | TJFLAG_LIMITSCANS));
  // The inks are stored inverted, so each colour is its own times the black's. Alpha is always 255.
  bitmap.rgba.resize(values.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    bitmap.rgba[i] =
        static_cast<std::uint16_t>(257 * (i % 4 == 3 ? 255 : (values[i] * values[i | 3] + 127) / 255));
  return bitmap;
}

int exif_orientation(std::string_view image) {
  std::string of_png;
  if (image.starts_with(png_magic)) {
    const std::size_t chunk = image.find("eXIf");
    if (chunk == std::string_view::npos) return 1;
    image = of_png = cat("Exif", '\0', '\0', image.substr(chunk + 4, 1 << 16));
  }
  const std::unique_ptr<ExifData, void (*)(ExifData*)> data(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(image.data()),
                              static_cast<unsigned>(image.size())),
      exif_data_unref);
  const ExifEntry* entry =
      data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  return entry == nullptr || entry->size < 2
             ? 1
             : exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
}

detail::FileArrays read_npz(std::string_view bytes) {
  detail::FileArrays arrays;
  std::string subject;
  const std::string failure = detail::npz::read(bytes, arrays, subject);
  if (!failure.empty())
    throw Error(subject.empty() ? failure : cat("array '", printable(subject), "': ", failure));
  return arrays;
}

}  // namespace ingot::tool
