#include "top_save.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <array>
#include <ctime>
#include <filesystem>

#include "base/error.h"
#include "base/fd.h"
#include "base/stream.h"
#include "render/formats.h"

namespace readlat::cli {
namespace {

/// "readlat-top-20260102-030405", in the local time zone.
std::string stem_for_now() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  std::array<char, 64> text{};
  return {text.data(),
          std::strftime(text.data(), text.size(), "readlat-top-%Y%m%d-%H%M%S", &local)};
}

}  // namespace

std::string save_top_run(const model::LatencyReport& total) {
  const auto stem = stem_for_now();
  std::string name;
  Fd file;
  for (int number = 1; number == 1 || (!file && errno == EEXIST); ++number) {
    name = number == 1 ? stem + ".json" : fmt::format("{}-{}.json", stem, number);
    file = Fd(open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  }
  int code = file ? 0 : errno;
  std::error_code no_folder;
  const auto path = (std::filesystem::current_path(no_folder) / name).string();
  if (!file)
    throw os_error("cannot make " + path, code, "Start readlat in a folder that you can write.");

  Stream stream(file.get());
  const auto sink = [&](std::string_view text) { code = code != 0 ? code : stream.write(text); };
  render::kJsonWriter({}, sink)->write(total);
  if (close(file.release()) != 0 && code == 0) code = errno;
  if (code == 0) return path;
  unlink(name.c_str());
  throw os_error("cannot write to " + path, code, "Make room, and press s again.");
}

}  // namespace readlat::cli
