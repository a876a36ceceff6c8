// A real git server on loopback, and a stand-in for GitHub's API that the real `gh` reaches through
// its `http_unix_socket` setting. The stand-in follows GitHub's documentation of pull requests,
// check runs, commit statuses and the markPullRequestReadyForReview mutation.
import { spawn } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import path from "node:path";
import { text } from "node:stream/consumers";

export const TOKEN = ["stand", "in", "login"].join("-");
const PROJECT = "/repos/acme/app";

const invalid = (message) => [
  422,
  { message: "Validation Failed", errors: [{ resource: "PullRequest", code: "custom", message }] },
];

export class GitHub {
  pulls = [];
  requests = [];
  checkRuns = [];
  statuses = [];
  settings = { allow_merge_commit: true, allow_squash_merge: true, allow_rebase_merge: true };
  allowsDrafts = true;
  /** What branch protection makes of a pull request that is ready. */
  mergeState = "clean";
  /** May return a `[status, answer]` for a route, or "hang up". It can call `carryOut` first. */
  fault = () => undefined;
  /** Runs after each answer has been worked out. */
  onRequest = () => {};

  /** Commits `files` in the project, and pushes them to the remote `origin`. */
  static async start(world, files) {
    const github = new GitHub();
    github.world = world;
    github.bare = path.join(world.top, "served/acme/app.git");
    const port = await github.#serveGit();
    const socket = await github.#serveApi();
    world.write("~/.config/gh/config.yml", `version: "1"\nhttp_unix_socket: ${socket}\n`);
    world.write("~/.config/gh/hosts.yml", `github.com:\n  user: acme\n  oauth_token: ${TOKEN}\n`);
    world.commit(files);
    world.sh(`git clone -q --bare . ${github.bare}
      git config --global url.git://127.0.0.1:${port}/.insteadOf https://github.com/
      git remote add origin https://github.com/acme/app.git`);
    return github;
  }

  /** Runs git in the server's repository. */
  git(command) {
    return this.world.sh(`git ${command}`, { cwd: this.bare });
  }

  branches() {
    return this.git("for-each-ref --format='%(refname:short)' refs/heads/agent")
      .split("\n")
      .slice(0, -1);
  }

  get branch() {
    return this.branches().at(-1);
  }

  file(name) {
    return this.git(`show '${this.branch}:${name}'`);
  }

  /** What the branch's last commit does, a line a file. */
  lastCommit(branch = this.branch) {
    return this.git(`diff-tree -r --name-status --no-commit-id ${branch}`).trim().split("\n");
  }

  /** A script that adds someone else's commit to a branch. */
  foreignPush(branch) {
    const git = `git --git-dir=${this.bare}`;
    const commit = `$(${git} commit-tree -m foreign -p ${branch} '${branch}^{tree}')`;
    return `${git} push -q ${this.bare} ${commit}:refs/heads/${branch}`;
  }

  async #listen(server, ...address) {
    await once(server.listen(...address), "listening");
    this.world.cleanups.push(() => server.close());
    return server.address();
  }

  async #serveGit() {
    const base = `--base-path=${path.join(this.world.top, "served")}`;
    const args = ["daemon", "--inetd", "--export-all", "--enable=receive-pack", base];
    const server = net.createServer({ pauseOnConnect: true }, (socket) => {
      const stdio = [socket, socket, "ignore"];
      const options = { cwd: this.world.top, env: this.world.env, stdio };
      spawn("git", [...args, "--log-destination=none"], options);
      socket.destroy();
    });
    return (await this.#listen(server, 0, "127.0.0.1")).port;
  }

  #serveApi() {
    const server = http.createServer(async (request, response) => {
      const url = new URL(request.url, `http://${request.headers.host}`);
      const body = JSON.parse((await text(request)) || "null");
      const route = `${request.method} ${url.pathname.replace(PROJECT, "")}`;
      this.requests.push({ host: url.host, route, body });
      const carryOut = () =>
        request.headers.authorization === `token ${TOKEN}`
          ? this.#answer(route, url.searchParams, body)
          : [401, { message: "Bad credentials" }];
      const outcome = this.fault(route, carryOut) ?? carryOut();
      if (outcome === "hang up") return response.destroy();
      const [status, answer] = outcome;
      response.writeHead(status, { "content-type": "application/json; charset=utf-8" });
      response.end(JSON.stringify(answer));
      this.onRequest(route);
    });
    return this.#listen(server, path.join(this.world.top, "github.sock"));
  }

  #answer(route, query, body) {
    const pull = this.pulls[route.match(/ \/pulls\/(\d+)/)?.[1] - 1];
    switch (route.replace(/\/[0-9a-f]+(?=\/|$)/, "/ID")) {
      case "GET ":
        return [200, { full_name: "acme/app", default_branch: "main", ...this.settings }];
      case "GET /pulls":
        return [200, this.#list(query)];
      case "POST /pulls":
        return this.#create(body);
      case "GET /pulls/ID":
        return [
          200,
          { ...this.#view(pull), mergeable_state: pull.draft ? "draft" : this.mergeState },
        ];
      case "PUT /pulls/ID/merge":
        return this.#merge(pull, body);
      case "GET /commits/ID/check-runs":
        return [200, this.#page("check_runs", this.checkRuns, query)];
      case "GET /commits/ID/status":
        return [200, this.#page("statuses", this.statuses, query)];
      case "POST /graphql":
        return this.#markReady(body);
      default:
        return [404, { message: "Not Found" }];
    }
  }

  #page(key, items, query) {
    const size = Math.min(query.get("per_page") ?? 30, 100);
    const start = ((query.get("page") ?? 1) - 1) * size;
    return { total_count: items.length, [key]: items.slice(start, start + size) };
  }

  #view({ head, base, ...pull }) {
    const sha = this.git(`for-each-ref --format='%(objectname)' refs/heads/${head}`).trim();
    return { ...pull, head: { ref: head, sha }, base: { ref: base } };
  }

  #list(query) {
    const state = query.get("state") ?? "open";
    return this.pulls
      .filter((pull) => `acme:${pull.head}` === query.get("head"))
      .filter((pull) => state === "all" || pull.state === state)
      .map((pull) => this.#view(pull))
      .reverse();
  }

  #create({ title, body, head, base, draft }) {
    if (draft && !this.allowsDrafts)
      return invalid("Draft pull requests are not supported in this repository.");
    if (this.pulls.some((pull) => pull.head === head && pull.state === "open"))
      return invalid(`A pull request already exists for acme:${head}.`);
    if (this.git(`rev-list ${base}..${head}`) === "")
      return invalid(`No commits between ${base} and ${head}`);
    const number = this.pulls.length + 1;
    const html_url = `https://github.com/acme/app/pull/${number}`;
    const ids = { number, node_id: `PR_${number}`, html_url };
    this.pulls.push({ ...ids, title, body, head, base, draft, state: "open", merged_at: null });
    return [201, this.#view(this.pulls.at(-1))];
  }

  #markReady({ query, variables }) {
    const pull = this.pulls.find(({ node_id }) => node_id === variables.id);
    if (!pull || !query.includes("markPullRequestReadyForReview(input: {pullRequestId: $id})"))
      return [200, { errors: [{ message: "Could not resolve to a node" }] }];
    pull.draft = false;
    return [200, { data: { markPullRequestReadyForReview: { pullRequest: { isDraft: false } } } }];
  }

  /** The user is an administrator, whom branch protection does not stop. */
  #merge(pull, { sha, merge_method }) {
    if (pull.draft) return [405, { message: "Pull Request is still a draft" }];
    if (sha !== this.#view(pull).head.sha) return [409, { message: "Head branch was modified." }];
    this.git(`update-ref refs/heads/${pull.base} ${sha}`);
    Object.assign(pull, { state: "closed", merged_at: new Date().toISOString(), merge_method });
    return [200, { sha, merged: true, message: "Pull Request successfully merged" }];
  }
}
