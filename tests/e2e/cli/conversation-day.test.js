import assert from "node:assert/strict";
import { subjects } from "../support/git.js";
import { online, serveWheel } from "../support/network.js";
import { IDLE, Tmux } from "../support/tmux.js";
import { edit, sh } from "../support/world.js";

const PIP = "python3 -m pip install -q --isolated --disable-pip-version-check --no-index";

online("a day's work takes one question about a host, and one review", async (world, internet) => {
  const wheel = serveWheel(world, internet);
  world.commit({ "app.py": "print(1 - 1)\n", ".gitignore": "lib/\n" });
  world.sh("git branch fix; echo docs > README; git add README; git commit -qm docs");
  world.sh("git switch -q fix");
  const before = world.snapshot({ git: true });
  const tmux = await Tmux.converse(world, "galley --mode draft");

  world.model.script = [
    edit("app.py", "1 - 1", "1 + 1"),
    sh('test "$(python3 app.py 2>&1)" = 2 && git commit -qam "Add, do not subtract"'),
    sh(`${PIP} -t lib http://site.test/${wheel} && echo tiny > requirements.txt`),
    sh("exec python3 -m http.server 3000 --bind 127.0.0.1", { background: true }),
    { text: "It is served." },
  ];
  await tmux.send("fix the sum, add tiny, and serve it");
  await tmux.answer("Allow this host?", "y");
  await tmux.expect("It is served.", "Port 3000", IDLE);

  world.model.script = [
    sh("git add -A && git commit -qF - <<'EOF'\nNeed tiny\nEOF"),
    sh("GIT_EDITOR=true git rebase -q main"),
    { text: "It is rebased." },
  ];
  await tmux.send("commit that and rebase");
  await tmux.expect("It is rebased.", IDLE);
  for (const result of world.results()) assert.doesNotMatch(result, /Not run|exit status [1-9]/);
  assert.deepEqual(world.snapshot({ git: true }), before);

  await tmux.send("/changes");
  await tmux.answer("Accept?", "a");
  await tmux.expect("2 commits on fix", "Add, do not subtract", "Need tiny", "Move branch fix");
  await tmux.answer("Accept?", "y");
  await tmux.expect("Landed in git", IDLE);
  assert.equal(subjects(world), "Need tiny\nAdd, do not subtract\ndocs\nstart\n");
  assert.equal(world.sh("git status --short; python3 app.py"), "2\n");
  await tmux.leave();
});
