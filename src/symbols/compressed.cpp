#include "symbols/compressed.h"

#include <gelf.h>
#include <lzma.h>
#include <sys/mman.h>
#include <zstd.h>

#include <memory>

#include "base/error.h"
#include "symbols/shared_library.h"

namespace readlat::symbols {
namespace {

constexpr uint32_t kZstd = 2;  // ELFCOMPRESS_ZSTD, which older headers lack.
constexpr uint64_t kLargestSection = uint64_t{4} << 30;
constexpr uint64_t kLargestImage = uint64_t{256} << 20;

Error damaged() {
  return Error("it is damaged");
}

/// libelf does this itself only from version 0.189.
std::vector<char> inflate_zstd(Elf_Scn* section, GElf_Shdr header, const GElf_Chdr& packing,
                               size_t packing_size) {
#ifdef READLAT_LINK_ZSTD
  auto* decompress = &ZSTD_decompress;
#else
  auto* decompress = READLAT_LOAD_FUNCTION("libzstd.so.1", ZSTD_decompress);
#endif
  Elf_Data* data = elf_getdata(section, nullptr);
  // No block of zstd's stands for more than 32,768 times its own size.
  if (data == nullptr || data->d_size < packing_size || packing.ch_size >> 15 > data->d_size) {
    throw damaged();
  }
  if (packing.ch_size > kLargestSection) throw Error("it unpacks to more than 4 GiB");
  std::vector<char> bytes(packing.ch_size);
  if (decompress(bytes.data(), bytes.size(), static_cast<char*>(data->d_buf) + packing_size,
                 data->d_size - packing_size) != bytes.size()) {
    throw damaged();
  }
  data->d_buf = bytes.data();
  data->d_size = header.sh_size = bytes.size();
  data->d_type = ELF_T_BYTE;
  header.sh_flags &= ~uint64_t{SHF_COMPRESSED};
  gelf_update_shdr(section, &header);
  return bytes;
}

}  // namespace

std::vector<char> inflate_section(const ElfImage& image, const ElfImage::Section& section) {
  GElf_Shdr header;
  GElf_Chdr packing;
  if (section.type == SHT_NOBITS) return {};
  if (section.name.starts_with(".zdebug_")) {
    if (elf_compress_gnu(section.handle, 0, 0) < 0) throw damaged();
    return {};
  }
  if (gelf_getshdr(section.handle, &header) == nullptr) throw damaged();
  if ((header.sh_flags & SHF_COMPRESSED) == 0) return {};
  if (gelf_getchdr(section.handle, &packing) == nullptr) throw damaged();
  if (packing.ch_type == kZstd) {
    return inflate_zstd(section.handle, header, packing,
                        gelf_fsize(image.elf(), ELF_T_CHDR, 1, EV_CURRENT));
  }
  if (elf_compress(section.handle, 0, 0) < 0) throw Error(elf_errmsg(-1));
  return {};
}

ElfImage unpack_image(const ElfImage::Section& section) {
  const Elf_Data* data = elf_rawdata(section.handle, nullptr);
  if (data == nullptr || data->d_buf == nullptr) throw damaged();
  lzma_stream stream = LZMA_STREAM_INIT;
  const std::unique_ptr<lzma_stream, decltype(&lzma_end)> cleanup(&stream, lzma_end);
  lzma_ret status = lzma_stream_decoder(&stream, kLargestImage, 0);
  stream.next_in = static_cast<const uint8_t*>(data->d_buf);
  stream.avail_in = data->d_size;
  Fd copy(memfd_create("symbols", MFD_CLOEXEC));
  std::vector<uint8_t> block(size_t{1} << 16);
  while (status == LZMA_OK) {
    stream.next_out = block.data();
    stream.avail_out = block.size();
    status = lzma_code(&stream, LZMA_FINISH);
    if (stream.total_out > kLargestImage) throw Error("it unpacks to more than 256 MiB");
    if (write(copy.get(), block.data(), block.size() - stream.avail_out) < 0) {
      throw os_error("cannot unpack it");
    }
  }
  auto image = status == LZMA_STREAM_END ? ElfImage::from(std::move(copy)) : std::nullopt;
  if (!image) throw damaged();
  return *std::move(image);
}

}  // namespace readlat::symbols
