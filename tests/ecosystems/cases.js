// Each case is a project, and the home folder of a user whose company has its own registry. Every
// project says "Goodbye" in `source` and has a test that wants "Hello".
//
//   project     A folder of projects/.
//   setUp       Installs the toolchain and writes the settings.
//   install     Gets the dependencies.
//   build, test
//   more        Further commands, run last.
//   meaningful  The parts of the output that must be the same in a draft. They include what a test
//               says as it fails and as it passes.
//   compiles    What `build` prints for work that a cache in the home folder saves the second time.
//   downloadsIntoProject  The tool keeps no downloads in the home folder.
//   readable    The user's `sandbox.readable`, which shows commands the password.
//   tearDown    Stops what the direct runs left running.
import { HOST, PASSWORD, REGISTRY } from "./registry.js";

const PYTHON = {
  project: "python",
  source: "src/greeter/__init__.py",
  meaningful: /\d+ (passed|failed)|\w+, Ada Lovelace|All checks passed|greeter-[\w.-]+\.whl/g,
};

const pip = {
  ...PYTHON,
  title: "Python, pip",
  setUp(user) {
    user.settings(
      "~/.config/pip/pip.conf",
      `[global]
index-url = https://ada:${PASSWORD}@${HOST}/pypi/simple/
cert = ${user.certificate}
disable-pip-version-check = true
`,
    );
  },
  install: "python3 -m venv .venv && .venv/bin/pip install -e '.[test]'",
  build: ".venv/bin/pip wheel --quiet --no-deps --wheel-dir dist . && ls dist",
  test: ".venv/bin/pytest -q",
  more: [".venv/bin/greeter"],
};

const uv = {
  ...PYTHON,
  title: "Python, uv",
  setUp(user) {
    user.install("uv", "~/.local/bin", { bin: "." });
    user.env.SSL_CERT_FILE = user.certificate;
    user.settings(
      "~/.config/uv/uv.toml",
      `[[index]]
url = "https://ada:${PASSWORD}@${HOST}/pypi/simple/"
default = true
`,
    );
  },
  install: "uv sync --extra test",
  build: "uv build --wheel",
  test: "uv run --extra test pytest -q",
  more: ["uv run greeter", "uvx ruff check"],
};

const NODE = {
  project: "node",
  source: "src/greeting.js",
  setUp(user) {
    user.install("node", "~/.nvm/versions/node/default");
    user.settings(
      "~/.npmrc",
      `registry=${REGISTRY}/npm/
cafile=${user.certificate}
//publish.${HOST}/:_authToken=${PASSWORD}
update-notifier=false
`,
    );
  },
  meaningful: /\b(pass|fail) \d+|\w+, after 2 minutes|added \d+ packages|Packages: \+\d+/g,
};

const npm = {
  ...NODE,
  title: "Node, npm",
  install: "npm install --no-audit",
  build: "npm run build",
  test: "npm test",
  more: ["npm start", "npx esbuild --version"],
};

const npmPrivate = {
  ...npm,
  title: "Node, npm, with a token",
  setUp(user) {
    user.install("node", "~/.nvm/versions/node/default");
    user.env.NODE_EXTRA_CA_CERTS = user.certificate;
    user.settings(
      "~/.npmrc",
      `registry=${REGISTRY}/private/npm/
//${HOST}/:_authToken=${PASSWORD}
update-notifier=false
`,
    );
  },
  readable: ["~/.npmrc"],
};

const pnpm = {
  ...NODE,
  title: "Node, pnpm",
  install: "pnpm install",
  build: "pnpm run build",
  test: "pnpm run test",
  more: ["pnpm run start", "pnpm dlx esbuild --version"],
};

const go = {
  title: "Go",
  project: "go",
  source: "main.go",
  setUp(user) {
    user.install("go", "~/sdk/go");
    user.env.SSL_CERT_FILE = user.certificate;
    user.settings(
      "~/.config/go/env",
      `GOPROXY=https://ada:${PASSWORD}@${HOST}/go
GOSUMDB=off
CGO_ENABLED=0
`,
    );
  },
  install: "go mod download",
  build: "go build -v",
  test: "go test",
  more: ["./greeter"],
  meaningful: /^(PASS|FAIL)$|\w+, 3rd visitor/gm,
  compiles: /^(fmt|github\.com\/dustin\/go-humanize)$/m,
};

const cargo = {
  title: "Rust, Cargo",
  project: "rust",
  source: "src/main.rs",
  setUp(user) {
    user.install("rust", "~/miniforge3/envs/rust");
    user.settings(
      "~/.cargo/config.toml",
      `[source.crates-io]
replace-with = "company"

[registries.company]
index = "sparse+${REGISTRY}/crates/"

[http]
cainfo = "${user.certificate}"
`,
    );
    user.settings("~/.cargo/credentials.toml", `[registry]\ntoken = "${PASSWORD}"\n`);
  },
  install: "cargo fetch",
  build: "cargo build",
  test: "cargo test",
  more: ["cargo run"],
  meaningful: /\d+ passed; \d+ failed|\w+, Ada Lovelace|Compiling \w+/g,
};

const JAVA = { project: "java", source: "src/main/java/greeter/Greeter.java" };

const maven = {
  ...JAVA,
  title: "Java, Maven",
  setUp(user) {
    user.env.MAVEN_OPTS = `-Djavax.net.ssl.trustStore=${user.trustStore}`;
    user.settings(
      "~/.m2/settings.xml",
      `<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">
  <mirrors>
    <mirror>
      <id>company</id>
      <mirrorOf>*</mirrorOf>
      <url>${REGISTRY}/maven</url>
    </mirror>
  </mirrors>
  <servers>
    <server>
      <id>releases</id>
      <username>ada</username>
      <password>${PASSWORD}</password>
    </server>
  </servers>
</settings>
`,
    );
  },
  install: "mvn -B -ntp compile",
  build: "mvn -B -ntp install -DskipTests",
  test: "mvn -B -ntp test",
  more: ["jar tf target/greeter-1.0.0.jar"],
  meaningful: /Tests run: \d+, Failures: \d+, Errors: \d+|BUILD \w+|greeter\/Greeter\.class/g,
};

const gradle = {
  ...JAVA,
  title: "Java, Gradle",
  setUp(user) {
    user.install("gradle", "~/.sdkman/candidates/gradle/current");
    user.settings(
      "~/.gradle/gradle.properties",
      `org.gradle.caching=true
systemProp.javax.net.ssl.trustStore=${user.trustStore}
companyRepository=${REGISTRY}/maven
releasesPassword=${PASSWORD}
`,
    );
    user.settings(
      "~/.gradle/init.d/company.gradle",
      "allprojects { repositories { maven { url = companyRepository } } }\n",
    );
  },
  install: "gradle dependencies --configuration testRuntimeClasspath",
  build: "gradle jar",
  test: "gradle test",
  more: ["jar tf build/libs/greeter-1.0.0.jar"],
  tearDown: "gradle --stop",
  meaningful: /greets (PASSED|FAILED)|BUILD \w+|--- [\w.:-]+.*|greeter\/Greeter\.class/g,
  compiles: /:compileJava$/m,
};

const cmake = {
  title: "C++, CMake",
  project: "cpp",
  source: "greeting.cpp",
  setUp(user) {
    user.env.SSL_CERT_FILE = user.certificate;
    user.env.CMAKE_CXX_COMPILER_LAUNCHER = "ccache";
    user.settings("~/.netrc", `machine publish.${HOST} login ada password ${PASSWORD}\n`);
  },
  install: "cmake -B build",
  build: "ccache --zero-stats && cmake --build build && ccache --print-stats | grep ^cache_miss",
  test: "cmake --build build && ctest --test-dir build --output-on-failure",
  more: ["build/greeting_test"],
  meaningful: /\d+% tests passed|Goodbye, Ada|Status: \w+|Building CXX object \S+/g,
  compiles: /^cache_miss\t[1-9]/m,
  downloadsIntoProject: true,
};

export const CASES = {
  pip,
  uv,
  npm,
  "npm-token": npmPrivate,
  pnpm,
  go,
  cargo,
  maven,
  gradle,
  cmake,
};
