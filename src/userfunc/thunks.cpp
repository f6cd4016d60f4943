#include "userfunc/code.h"

#include <algorithm>
#include <array>

namespace readlat::userfunc {

// A thunk calls over a loop that holds speculation. Then it drops or replaces the return address
// that the call pushed, and returns.
std::optional<Flow> thunk_at(const symbols::ElfImage& image, uint64_t address) {
  constexpr size_t kLongest = 48, kCallSize = 5;
  constexpr auto kLoop = std::to_array<uint8_t>({0xf3, 0x90, 0x0f, 0xae, 0xe8});  // pause; lfence
  constexpr auto kDrop = std::to_array<uint8_t>({0x48, 0x8d, 0x64, 0x24, 0x08, 0xc3});
  auto bytes = image.read(address, kLongest);
  bytes.resize(kLongest);
  const Bytes code(bytes);
  if (code[0] != 0xe8 || !std::ranges::equal(code.subspan(kCallSize, kLoop.size()), kLoop) ||
      kCallSize + code[1] + kDrop.size() > kLongest) {
    return std::nullopt;
  }
  const Bytes rest = code.subspan(kCallSize + code[1], kDrop.size());
  if (std::ranges::equal(rest, kDrop)) return Flow::kReturn;
  // mov [rsp], REGISTER; ret
  const bool replaces = (rest[0] & 0xfb) == 0x48 && rest[1] == 0x89 && (rest[2] & 0xc7) == 0x04 &&
                        rest[3] == 0x24 && rest[4] == 0xc3;
  return replaces ? std::optional(Flow::kJump) : std::nullopt;
}

}  // namespace readlat::userfunc
