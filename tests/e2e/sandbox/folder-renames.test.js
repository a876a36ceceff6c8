// rename() on a folder, which an overlay alone refuses with EXDEV.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { Editor } from "../support/editor.js";
import { withoutPrograms, withSmallDisk } from "../support/machines.js";
import { DONE, scenario, sh, until } from "../support/world.js";

const python = (code) => `/usr/bin/python3 - <<'END'\n${code}\nEND`;
const rename = (from, to) =>
  python(`import errno, os
try: os.rename(os.path.expanduser("${from}"), os.path.expanduser("${to}")); print("renamed")
except OSError as error: print(errno.errorcode[error.errno])`);
const printed = (result) => result.replace(/\n?\[exit status 0\]$/, "");

const TREE = `mkdir -p dir/sub/deep dir/empty dir/locked; cd dir
  echo a > a; echo b > sub/deep/b; echo c > locked/c; echo odd > $'odd \\n name'
  ln a sub/hard; ln -s ../a sub/link; chmod 751 a; chmod 2750 sub; chmod 555 locked
  ${python('import os; os.setxattr("sub", "user.note", b"kept")')}
  find . -exec touch -h -d '2001-02-03 04:05:06.789' {} +`;
const describe = (folder) =>
  `cd ${folder}; find . -printf '%p %y %m %T@ %l\\n' | sort; find . -type f -printf '%p %n\\n' | sort
  cat a sub/deep/b locked/c; ${python('import os; print(os.getxattr("sub", "user.note"))')}`;

const CALLS = `import ctypes, errno, os
libc = ctypes.CDLL(None, use_errno=True)
def rename(old, new, flags=0, at=-100):
    failed = libc.renameat2(at, old.encode(), at, new.encode(), flags)
    print(os.path.basename(old), new, flags, errno.errorcode[ctypes.get_errno()] if failed else "ok")
NOREPLACE, EXCHANGE = 1, 2
for new in ["full", "file", "a/inner", "a/sub/inner", "missing/new", "a", "x" * 300, "", "empty/."]:
    rename("a", new)
for old in ["missing", "a/.", "a/sub/..", "link/", "file/"]: rename(old, "new")
rename("a/sub", "a"); rename("file", "a"); rename("a", "empty", NOREPLACE)
rename("a", "new", EXCHANGE); rename("a", "b", 3); rename("a", "new", 1 << 20)
rename("a", "b", EXCHANGE); rename("file", "c", EXCHANGE); rename("d/", "empty/")
rename("link/sub", "out", NOREPLACE); rename("sub", "../up", at=os.open("f", os.O_PATH))
rename("link", "link2"); rename("out", "again"); rename(os.path.abspath("g"), "full/../g2")`;

const SETUPS = {
  bubblewrap: () => {},
  landlock: (world) => withoutPrograms(world, "bwrap"),
};

for (const [confiner, setUp] of Object.entries(SETUPS)) {
  const under = (name, body) =>
    scenario(`${confiner}: ${name}`, async (world) => {
      setUp(world);
      await body(world);
    });

  under("a renamed folder keeps its content, modes, times and links", async (world) => {
    world.sh(TREE);
    const expected = world.sh(describe("dir"));
    const results = await world.run([
      sh(rename("dir", "other")),
      sh(describe("other")),
      sh("ls -A"),
    ]);
    assert.deepEqual(results.map(printed), ["renamed", expected.trimEnd(), "other"]);
    assert.equal(world.sh(describe("dir")), expected);
    assert.deepEqual([world.events[0].draft, world.events[0].sandboxed], ["overlay", true]);
  });

  under("each error and flag of rename is as outside the draft", async (world) => {
    world.sh(`for d in a b c d e f g full; do mkdir -p $d/sub; echo $d > $d/sub/f; done
      mkdir empty; echo file > file; ln -s e link; cp -a . ../copy`);
    const script = `${python(CALLS)}\nfind . | sort; grep -r . | sort`;
    const [result] = await world.run([sh(script)]);
    assert.equal(printed(result), world.sh(script, { cwd: world.path("../copy") }).trimEnd());
    assert.match(result, /a b 2 ok/);
  });

  under("git mv and Node rename a folder, also one with changes", async (world) => {
    world.commit({ "dir/a": "a\n", "dir/gone": "gone\n", "lib/sub/b": "b\n" });
    world.env.PATH += `:${path.dirname(process.execPath)}`;
    const node = `node -e 'fs.promises.rename("lib", "dir2/lib")'`;
    const results = await world.run(
      [sh(`git mv dir dir2 && echo more >> lib/sub/b && rm dir2/gone && ${node}`)],
      "--mode",
      "bypass",
    );
    assert.match(results[0], /^\[exit status 0\]/);
    assert.equal(world.sh("find dir* lib* -type f 2>/dev/null | sort"), "dir2/a\ndir2/lib/sub/b\n");
    assert.equal(world.read("dir2/lib/sub/b"), "b\nmore\n");
    assert.match(world.sh("git status --short"), /^R {2}dir\/a -> dir2\/a$/m);
  });

  under("what a command may not change is not renamed", async (world) => {
    world.commit({ "dir/secret": "hunter2\n", "dir/a": "a\n", ".galley/sub/f": "", "ok/f": "" });
    world.write("~/other/dir/f", "real\n");
    world.configure(`[sandbox]\nhide = ["${world.path("dir/secret")}"]\nreadable = ["~/other"]\n`);
    const before = world.snapshot({ git: true });
    const attempts = [
      ["dir", "shown", /EBUSY/],
      [".galley", "free", /EBUSY/],
      [".galley/sub", ".galley/new", /EROFS/],
      [".git/hooks", "hooks", /EBUSY/],
      ["ok", ".git/hooks/ok", /EXDEV/],
      ["~/other/dir", "~/other/new", /EROFS|EACCES/],
    ];
    const results = await world.run([
      ...attempts.map(([from, to]) => sh(rename(from, to))),
      sh("cat */secret; ls -A . dir"),
    ]);
    attempts.forEach(([, , error], at) => assert.match(results[at], error));
    assert.doesNotMatch(results.at(-1), /hunter2|galley-rename/);
    assert.deepEqual(world.waiting, []);
    const [planned] = await world.run([sh(rename("ok", "new"))], "--mode", "plan");
    assert.match(planned, /EROFS/);
    assert.deepEqual(world.snapshot({ git: true }), before);
    assert.ok(world.exists("~/other/dir/f"));
  });
}

scenario("a folder of a private cache is renamed, and the real one stays", async (world) => {
  world.write("~/.cache/pip/old/f", "cached\n");
  const [result] = await world.run([
    sh(`${rename("~/.cache/pip/old", "~/.cache/pip/new")}\ncat ~/.cache/pip/*/f`),
  ]);
  assert.equal(printed(result), "renamed\ncached");
  assert.deepEqual(fs.readdirSync(world.path("~/.cache/pip")), ["old"]);
});

scenario("open files follow a renamed folder, and so does a shell in a new one", async (world) => {
  world.write("dir/log", "one\n");
  const script = `exec 7>> dir/log; mkdir dir/new; cd dir/new; mv -T ../../dir ../../other
    echo two >&7; cat ../log; pwd -P`;
  const [result] = await world.run([sh(script)]);
  assert.equal(printed(result), `one\ntwo\n${world.path("other/new")}`);
});

scenario("a rename that does not fit on the disk changes nothing", async (world) => {
  withSmallDisk(world, "~/.local/state", "8m");
  world.sh("mkdir -p dir/sub; echo a > dir/a; yes | head -c 20M > dir/sub/big; chmod 555 dir/sub");
  const [result] = await world.run([sh(`${rename("dir", "other")}\nfind . -type f | sort`)]);
  assert.equal(printed(result), "ENOSPC\n./dir/a\n./dir/sub/big");
  assert.deepEqual(world.waiting, []);
});

scenario("a kill in the middle of a rename leaves the folder as it was", async (world) => {
  world.sh("mkdir -p dir/sub; cd dir; echo a > a; cd sub; seq 4000 | xargs touch; chmod 555 .");
  const editor = await Editor.open(world);
  const upper = world.sh("echo ~/.local/state/galley/drafts/*/layers/0/upper").trim();
  world.model.script = [sh(rename("dir", "other")), DONE];
  editor.prompt("go").catch(() => {});
  const spares = () => fs.readdirSync(upper).filter((name) => name !== "dir");
  await until(() => spares().length > 0);
  editor.child.kill("SIGKILL");
  await editor.child.closed;
  assert.match(spares()[0], /^\.galley-rename-/);
  assert.match((await world.galley("diff")).stderr, /No change waits/);
  const results = await world.run([sh("ls -A . dir; ls dir/sub | wc -l")], "-c");
  assert.equal(printed(results.at(-1)), ".:\ndir\n\ndir:\na\nsub\n4000");
});

scenario("under bubblewrap, the filter for renames forbids nothing", async (world) => {
  world.write("dir/f", "");
  const probe = python(`import ctypes, os, socket
libc = ctypes.CDLL(None, use_errno=True)
PTRACE_TRACEME = 0
print(socket.socket(socket.AF_INET, socket.SOCK_DGRAM).type)
if os.fork() == 0: os._exit(libc.ptrace(PTRACE_TRACEME, 0, 0, 0))
print(os.wait()[1])`);
  const [result, nested] = await world.run([
    sh(probe),
    sh(`unshare --user --mount ${rename("dir", "other")}`),
  ]);
  assert.equal(printed(result), world.sh(probe).trimEnd());
  assert.equal(printed(nested), "renamed");
});

if (process.arch === "x64") {
  scenario("a 32-bit program renames a folder, where the kernel runs one", async (world) => {
    world.write("dir/f", "");
    world.write(
      "~/move.s",
      `.globl _start
      _start: mov $38, %eax; mov $old, %ebx; mov $new, %ecx; int $0x80
      mov %eax, %ebx; mov $1, %eax; int $0x80
      old: .asciz "dir"
      new: .asciz "other"\n`,
    );
    world.sh("as --32 ~/move.s -o ~/move.o; ld -m elf_i386 ~/move.o -o move; cp -a . ../copy");
    const script = "./move 2>/dev/null; echo $?; ls";
    const [result] = await world.run([sh(script)]);
    const outside = world.sh(`set +e; ${script}`, { cwd: world.path("../copy") });
    assert.equal(printed(result), outside.trimEnd());
  });
}
