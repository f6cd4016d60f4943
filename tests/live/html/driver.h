#pragma once

#include <functional>
#include <memory>

#include "support/environment.h"
#include "support/json.h"
#include "support/process.h"

namespace readlat::test {

/// A command of WebDriver, by its path in HTTP and by its name in Firefox's Marionette protocol.
struct DriverCommand {
  const char* path;
  const char* marionette;
};

constexpr DriverCommand kNavigate{"url", "WebDriver:Navigate"};
constexpr DriverCommand kGoBack{"back", "WebDriver:Back"};
constexpr DriverCommand kRunScript{"execute/sync", "WebDriver:ExecuteScript"};
constexpr DriverCommand kPerformActions{"actions", "WebDriver:PerformActions"};

/// A running browser with a fresh profile. Every function throws if the browser reports an error.
class Driver {
 public:
  virtual ~Driver() = default;

  virtual Json send(const DriverCommand& command, const Json& parameters) = 0;

  // WebDriver has no commands for the rest, so each browser does them in its own way.

  virtual void set_viewport(int width, int height) = 0;
  virtual void set_dark(bool dark) = 0;

  /// The errors in pages since the last call: uncaught exceptions, and refused or failed requests.
  virtual std::vector<std::string> take_errors() = 0;

  /// The whole page, as a PNG in base64.
  virtual std::string screenshot() = 0;
};

std::unique_ptr<Driver> start_chromium();
std::unique_ptr<Driver> start_firefox();

/// How long a browser may take to start, or to answer. A stalled machine must not reach it.
constexpr int kBrowserPatienceSeconds = 120;

/// Asks until `condition` holds, and returns false if it still does not after `seconds`.
bool comes_true(const std::function<bool()>& condition, int seconds);

/// A command that runs with `home` as its home. It ends, with its descendants, when this does.
class Supervised {
 public:
  Supervised(const TempDir& home, const Argv& command);
  Supervised(const Supervised&) = delete;
  Supervised& operator=(const Supervised&) = delete;
  ~Supervised();

  /// Waits until `file`, in the home folder, matches `pattern`, and returns the pattern's group.
  /// The command's output is the file "log".
  int await_port(const std::string& file, const std::string& pattern) const;

 private:
  std::string home_;
  Process process_;
};

}  // namespace readlat::test
