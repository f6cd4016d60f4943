#pragma once

#include <string>
#include <string_view>

#include "render/words/changes.h"

/// GitHub's Markdown. Parameters called `markup` are Markdown; all others are text.
namespace readlat::render::markdown {

/// Text for one line. Each word that GitHub could take for markup, a link, a mention or a
/// reference is set as code. A backslash would not do, since it does not stop the last three.
std::string text(std::string_view words);

/// These end with an empty line. A table without rows is empty.
std::string paragraph(std::string_view words);
std::string table(const ChangeTable& source);

/// `summary` is readlat's own text, and never a traced program's.
std::string folded(std::string_view summary, std::string_view markup);

}  // namespace readlat::render::markdown
