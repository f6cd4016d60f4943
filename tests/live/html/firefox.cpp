// Firefox, through its own Marionette port, since Debian 12 has no geckodriver. Each message is
// "LENGTH:JSON". A command is [0, id, name, parameters], and its reply is [1, id, error, result].
#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "base/error.h"
#include "driver.h"

namespace readlat::test {
namespace {

/// Marionette turns off most of Firefox's own traffic too, but only once it has started.
constexpr const char* kFirefoxPreferences = R"(
user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.trr.mode", 5);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("services.settings.server", "data:,#remote-settings-dummy/v1");
user_pref("app.normandy.enabled", false);
user_pref("app.update.disabledForTesting", true);
user_pref("extensions.update.enabled", false);
user_pref("extensions.systemAddon.update.enabled", false);
user_pref("media.gmp-manager.updateEnabled", false);
user_pref("datareporting.healthreport.uploadEnabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("datareporting.usage.uploadEnabled", false);
user_pref("toolkit.telemetry.enabled", false);
user_pref("browser.newtabpage.enabled", false);
user_pref("browser.startup.page", 0);
user_pref("dom.ipc.processPrelaunch.enabled", false);
user_pref("general.smoothScroll", false);
)";

/// Port 0 in the preferences is any free one, on loopback. The flag for system access lets the
/// test run scripts in the browser's own window, which has the console and the preferences.
Argv firefox_command(const TempDir& home) {
  home.write("profile/user.js", kFirefoxPreferences);
  return {"MOZ_CRASHREPORTER_DISABLE=1",
          "MOZ_REMOTE_SETTINGS_DEVTOOLS=1",
          "firefox-esr",
          "--headless",
          "--no-remote",
          "--marionette",
          "--remote-allow-system-access",
          "--profile",
          home / "profile"};
}

Fd connect_to_marionette(int port) {
  Fd fd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const timeval patience{.tv_sec = kBrowserPatienceSeconds};
  setsockopt(fd.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  const sockaddr_in address{.sin_family = AF_INET,
                            .sin_port = htons(static_cast<uint16_t>(port)),
                            .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (connect(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw os_error("cannot connect to Firefox");
  }
  return fd;
}

class Firefox : public Driver {
 public:
  Firefox() {
    receive();  // The greeting.
    call("WebDriver:NewSession", Json::object());
    call("WebDriver:SetWindowRect", {{"width", kWindowWidth}, {"height", kWindowHeight}});
  }

  Json send(const DriverCommand& command, const Json& parameters) override {
    return call(command.marionette, parameters);
  }

  /// The window cannot be as narrow as a phone, so this sizes the page's area within it.
  void set_viewport(int width, int height) override {
    in_window(
        fmt::format("gBrowser.selectedBrowser.style.cssText = 'min-width: {0}px;"
                    "max-width: {0}px; min-height: {1}px; max-height: {1}px'",
                    width, height));
  }

  void set_dark(bool dark) override {
    in_window(fmt::format(
        "Services.prefs.setIntPref('layout.css.prefers-color-scheme.content-override', {})",
        dark ? 0 : 1));
  }

  std::vector<std::string> take_errors() override {
    return in_window(R"(
        const errors = Services.console.getMessageArray().filter((entry) =>
          entry instanceof Ci.nsIScriptError && entry.flags === entry.errorFlag &&
          (entry.sourceName.startsWith("file:") || entry.category.startsWith("CSP")));
        Services.console.reset();
        return errors.map((entry) => entry.message);)");
  }

  std::string screenshot() override { return call("WebDriver:TakeScreenshot", {{"full", true}}); }

 private:
  /// Larger than any viewport of the tests.
  static constexpr int kWindowWidth = 1400;
  static constexpr int kWindowHeight = 1000;

  /// Runs a script in the browser's own window, and not in the page.
  Json in_window(const std::string& script) {
    call("Marionette:SetContext", {{"value", "chrome"}});
    Json result = send(kRunScript, {{"script", script}, {"args", Json::array()}});
    call("Marionette:SetContext", {{"value", "content"}});
    return result;
  }

  Json call(const std::string& name, const Json& parameters) {
    const std::string body = Json::array({0, ++last_id_, name, parameters}).dump();
    const std::string message = std::to_string(body.size()) + ":" + body;
    if (::send(socket_.get(), message.data(), message.size(), MSG_NOSIGNAL) !=
        std::ssize(message)) {
      throw os_error("cannot send " + name + " to Firefox");
    }
    const Json reply = receive();
    if (!reply.at(2).is_null()) throw Error(name + ": " + reply.at(2).at("message").dump());
    return reply.at(3).contains("value") ? reply.at(3).at("value") : reply.at(3);
  }

  Json receive() {
    std::string length;
    while (!length.ends_with(':')) length += receive_bytes(1);
    return Json::parse(receive_bytes(std::stoul(length)));
  }

  std::string receive_bytes(size_t size) {
    std::string bytes(size, '\0');
    if (recv(socket_.get(), bytes.data(), size, MSG_WAITALL) != std::ssize(bytes)) {
      throw Error("Firefox did not answer");
    }
    return bytes;
  }

  TempDir home_;
  Supervised browser_{home_, firefox_command(home_)};
  Fd socket_ =
      connect_to_marionette(browser_.await_port("profile/MarionetteActivePort", "([0-9]+)"));
  int last_id_ = 0;
};

}  // namespace

std::unique_ptr<Driver> start_firefox() {
  return std::make_unique<Firefox>();
}

}  // namespace readlat::test
