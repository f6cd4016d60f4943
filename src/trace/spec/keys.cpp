#include "trace/spec/keys.h"

#include <bit>

namespace readlat::trace {

std::vector<std::string> key_names() {
  std::vector<std::string> names;
  names.reserve(BY_EXPRESSION1);
  for (unsigned part = 0; part < BY_EXPRESSION1; ++part) names.emplace_back(kKeys[part].name);
  return names;
}

unsigned key_words(Features keys) {
  unsigned words = 0;
  for (unsigned part = 0; part < KEY_COUNT; ++part) {
    if ((keys & FEATURE(part)) != 0) words += kKeys[part].words;
  }
  return words;
}

Key source_of(Key part) {
  const Features needed = kKeys[part].needs & TASK_KEYS;
  return needed == 0 ? part : static_cast<Key>(std::countr_zero(needed));
}

unsigned first_word(Key part, Features by) {
  const Features earlier = FEATURE(part) - 1;
  return key_words(by &
                   ((FEATURE(part) & TASK_KEYS) != 0 ? earlier & TASK_KEYS : earlier | TASK_KEYS));
}

}  // namespace readlat::trace
