// Chromium, through chromedriver, which takes WebDriver's commands over HTTP.
#include <curl/curl.h>
#include <unistd.h>

#include "base/error.h"
#include "driver.h"

namespace readlat::test {
namespace {

size_t append_reply(char* data, size_t size, size_t count, void* reply) {
  static_cast<std::string*>(reply)->append(data, size * count);
  return size * count;
}

Json chromium_capabilities(const TempDir& home) {
  Argv flags{"--headless",
             "--disable-gpu",
             "--disable-quic",
             "--hide-scrollbars",
             "--disable-smooth-scrolling",
             "--no-first-run",
             "--disable-background-networking",
             "--disable-sync",
             "--disable-component-update",
             "--disable-breakpad",
             "--no-proxy-server",
             "--host-resolver-rules=MAP * ~NOTFOUND",
             "--remote-debugging-pipe",
             "--user-data-dir=" + home / "profile"};
  if (geteuid() == 0) flags.emplace_back("--no-sandbox");
  Json wanted;
  wanted["goog:chromeOptions"]["args"] = flags;
  wanted["goog:loggingPrefs"]["browser"] = "SEVERE";
  return {{"capabilities", {{"alwaysMatch", wanted}}}};
}

class Chromium : public Driver {
 public:
  Chromium() {
    const int port = driver_.await_port("log", "successfully on port ([0-9]+)\\.");
    url_ = "http://127.0.0.1:" + std::to_string(port) + "/";
    const std::string session = post("session", chromium_capabilities(home_)).at("sessionId");
    url_ += "session/" + session + "/";
  }

  Json send(const DriverCommand& command, const Json& parameters) override {
    return post(command.path, parameters);
  }

  void set_viewport(int width, int height) override {
    devtools("Emulation.setDeviceMetricsOverride",
             {{"width", width}, {"height", height}, {"deviceScaleFactor", 1}, {"mobile", false}});
  }

  void set_dark(bool dark) override {
    const Json scheme{{"name", "prefers-color-scheme"}, {"value", dark ? "dark" : "light"}};
    devtools("Emulation.setEmulatedMedia", {{"features", Json::array({scheme})}});
  }

  std::vector<std::string> take_errors() override {
    std::vector<std::string> errors;
    for (const auto& entry : post("se/log", {{"type", "browser"}})) {
      errors.push_back(entry.at("message"));
    }
    return errors;
  }

  std::string screenshot() override {
    Json clip = devtools("Page.getLayoutMetrics", Json::object()).at("cssContentSize");
    clip["scale"] = 1;
    return devtools("Page.captureScreenshot", {{"captureBeyondViewport", true}, {"clip", clip}})
        .at("data");
  }

 private:
  Json devtools(const std::string& method, const Json& parameters) {
    return post("goog/cdp/execute", {{"cmd", method}, {"params", parameters}});
  }

  Json post(const std::string& path, const Json& parameters) {
    const std::string request = parameters.dump();
    std::string reply;
    CURL* curl = curl_.get();
    curl_easy_setopt(curl, CURLOPT_URL, (url_ + path).c_str());
    curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, long{kBrowserPatienceSeconds});
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.c_str());
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append_reply);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply);
    if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK) {
      throw Error("chromedriver did not answer " + path + ": " + curl_easy_strerror(code));
    }
    Json value = Json::parse(reply).at("value");
    if (value.contains("error")) throw Error(path + ": " + value.at("message").dump());
    return value;
  }

  TempDir home_;
  /// Port 0 is any free one. By default, chromedriver listens only on loopback.
  Supervised driver_{home_, {"chromedriver", "--port=0"}};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_{curl_easy_init(), curl_easy_cleanup};
  std::string url_;
};

}  // namespace

std::unique_ptr<Driver> start_chromium() {
  return std::make_unique<Chromium>();
}

}  // namespace readlat::test
