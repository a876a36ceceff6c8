#include "network/java_proxy.hpp"

#include <fmt/core.h>

namespace galley::sandbox {

Environment with_java_proxy(Environment environment, Port port, bool for_localhost_too) {
  const std::string proxy = fmt::format(
      "-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort={0} "
      "-Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort={0}",
      port);
  // These variables take precedence, and a proxy that the user names there is out of reach. Of two
  // values for one property, the last counts.
  for (const char* name :
       {"_JAVA_OPTIONS", "JDK_JAVA_OPTIONS", "JAVA_OPTS", "MAVEN_OPTS", "GRADLE_OPTS"}) {
    const auto found = environment.find(name);
    if (found != environment.end() && found->second.find(".proxy") != std::string::npos)
      found->second += " " + proxy;
  }
  std::string& options = environment["JAVA_TOOL_OPTIONS"];
  if (!options.empty()) options += ' ';
  // From 3.9 on, Maven's HTTP client reads the proxy's properties only if it is told to.
  options +=
      fmt::format("{} -Dhttp.nonProxyHosts={} -Daether.connector.http.useSystemProperties=true",
                  proxy, for_localhost_too ? "" : "localhost|127.*|[::1]|0.0.0.0");
  return environment;
}

}  // namespace galley::sandbox
