// The seccomp filter closes what no build needs, and the tools that look closely at programs work.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import * as machines from "../support/machines.js";
import { scenario, sh } from "../support/world.js";

const python = (code) => sh(`python3 - <<'END'\n${code}\nEND`);

const AF_VSOCK = 40;
/** The kernel refuses this with EINVAL, so it makes no socket and its error is not the filter's. */
const BAD_TYPE = 0x100;

const MACHINES = [
  ["bubblewrap", () => {}],
  ["Landlock", machines.withoutUserNamespaces],
];

// Each call has arguments that the kernel itself would refuse with another error.
const CLOSED_CALLS = `
import ctypes, errno
libc, seccomp = ctypes.CDLL(None, use_errno=True), ctypes.CDLL("libseccomp.so.2")
def attempt(name, *arguments):
    number = seccomp.seccomp_syscall_resolve_name(name.encode())
    libc.syscall(number, *map(ctypes.c_long, (arguments + (-1,) * 6)[:6]))
    return errno.errorcode[ctypes.get_errno()]
names = """keyctl add_key request_key bpf userfaultfd io_uring_setup io_uring_enter io_uring_register
    init_module finit_module delete_module kexec_load kexec_file_load""".split()
print([name for name in names if attempt(name) != "ENOSYS"])
TIOCSTI, TIOCLINUX, TCGETS = 0x5412, 0x541C, 0x5401
print(*(attempt("ioctl", -1, request) for request in (TIOCSTI, TIOCSTI | 1 << 32, TIOCLINUX, TCGETS)))`;

// ThreadSanitizer can miss two accesses at the same instant. So the threads take turns, by a relaxed
// atomic, which it does not count as synchronisation.
const FAULTY = `
#include <pthread.h>
#include <stdlib.h>
long shared, done;
void *volatile lost;
void *work(void *unused) {
  shared++;
  for (int i = 0; i < 9; i++) lost = malloc(24);
  __atomic_store_n(&done, 1, __ATOMIC_RELAXED);
  return unused;
}
int main(void) {
  pthread_t thread;
  pthread_create(&thread, 0, work, 0);
  while (!__atomic_load_n(&done, __ATOMIC_RELAXED)) {}
  shared++;
  pthread_join(thread, 0);
}`;

for (const [name, makeMachine] of MACHINES) {
  scenario(`under ${name}, the calls that no build needs are closed`, async (world) => {
    makeMachine(world);
    for (const mode of ["ask", "plan"]) {
      const [result] = await world.run([python(CLOSED_CALLS)], "--mode", mode);
      assert.equal(result, "[]\nEPERM EPERM EPERM EBADF\n[exit status 0]");
    }
  });

  scenario(`under ${name}, no VSOCK can be made, even with an open network`, async (world) => {
    makeMachine(world);
    const create = python(`import errno, socket
for kind in socket.SOCK_STREAM, ${BAD_TYPE}:
    try: socket.socket(${AF_VSOCK}, kind).close()
    except OSError as error: print(errno.errorcode[error.errno])`);
    for (const network of [false, true]) {
      const [result] = await world.run([create], "--set", `sandbox.network=${network}`);
      assert.equal(result, "EAFNOSUPPORT\nEAFNOSUPPORT\n[exit status 0]");
    }
  });

  scenario(`under ${name}, debuggers and sanitizers work`, async (world) => {
    world.write("faulty.c", FAULTY);
    makeMachine(world);
    const [debugged, traced, leaked, raced] = await world.run([
      sh("cc -g faulty.c -o plain && gdb -nx -batch -ex 'break work' -ex run -ex 'p 6 * 7' plain"),
      sh("strace -f -e trace=exit_group ./plain"),
      sh("cc -g -fsanitize=address faulty.c -o leaks && setarch -R ./leaks"),
      sh("cc -g -fsanitize=thread faulty.c -o races && setarch -R ./races"),
    ]);
    assert.match(debugged, /Breakpoint 1, work [^]*\$1 = 42/);
    assert.match(traced, /exit_group\(0\)/);
    assert.match(leaked, /LeakSanitizer: detected memory leaks/);
    assert.match(raced, /ThreadSanitizer: data race/);
  });
}

/** Builds a 32-bit program that makes these calls, and exits with the last one's errno. */
function build32Bit(world, name, calls, data = "") {
  const registers = ["eax", "ebx", "ecx", "edx"];
  const code = calls.map(
    (call) => call.map((value, i) => `mov $${value}, %${registers[i]}; `).join("") + "int $0x80\n",
  );
  const exit = "neg %eax; mov %eax, %ebx; mov $1, %eax; int $0x80";
  world.write("~/call.s", `.globl _start\n_start: ${code.join("")}${exit}\n${data}\n`);
  world.sh(`as --32 ~/call.s -o ~/call.o; ld -m elf_i386 ~/call.o -o ${name}`);
}

scenario("a 32-bit program runs, and finds the same ways closed", async (world) => {
  if (process.arch !== "x64") return;
  const [CLOSE, SOCKETCALL, KEYCTL, SOCKET, CONNECT] = [6, 102, 288, 359, 362];
  build32Bit(world, "close", [[CLOSE, -1]]);
  const runsHere = world.sh("./close 2>/dev/null || echo $?") === "9\n";
  if (!runsHere) return;
  fs.mkdirSync(world.path("~/out"));
  const socket = world.path("~/out/socket");
  const server = net.createServer().listen(socket);
  await once(server, "listening");
  world.cleanups.push(() => server.close());
  build32Bit(world, "keyctl", [[KEYCTL, -1]]);
  build32Bit(world, "socketcall", [[SOCKETCALL, 1, 0]]);
  build32Bit(world, "vsock", [[SOCKET, AF_VSOCK, BAD_TYPE, 0]]);
  build32Bit(world, "datagram", [[SOCKET, 1, 2, 0]]);
  const connecting = [
    [CLOSE, 0],
    [SOCKET, 1, 1, 0],
    [CONNECT, 0, "address", 110],
  ];
  build32Bit(world, "connect", connecting, `address: .short 1; .ascii "${socket}"; .zero 108`);
  world.sh("./connect");

  const statuses = async (...names) => {
    const [result] = await world.run([sh(`for n in ${names.join(" ")}; do ./$n; echo $?; done`)]);
    return result.split("\n").slice(0, names.length).map(Number);
  };
  const { EACCES, EAFNOSUPPORT, EBADF, ENOSYS } = os.constants.errno;
  assert.deepEqual(await statuses("close", "keyctl", "socketcall", "vsock"), [
    EBADF,
    ENOSYS,
    EAFNOSUPPORT,
    EAFNOSUPPORT,
  ]);
  world.configure('[sandbox]\nwritable = ["~/out"]\n');
  assert.deepEqual(await statuses("close", "keyctl", "socketcall", "datagram", "connect"), [
    EBADF,
    ENOSYS,
    EAFNOSUPPORT,
    EAFNOSUPPORT,
    EACCES,
  ]);
});

scenario("under Landlock, only the intended sockets and requests pass", async (world) => {
  machines.withoutUserNamespaces(world);
  const [sockets, requests] = await world.run([
    python(`import errno, itertools, socket
def is_refused(*kind):
    try: socket.socket(*kind).close()
    except OSError as error: return error.errno == errno.EAFNOSUPPORT or kind[:2] in [(2, 2), (10, 2)]
kinds = itertools.product(range(48), (1, 2, 3, 5), (0, 1, 6, 17, 132, 262))
passed = [kind for kind in kinds if not is_refused(*kind)]
print(sorted({kind[:2] for kind in passed if kind[0] == 1}))
print([kind for kind in passed if kind[0] not in (1, 10)])
print(set(kind for kind in passed if kind[0] == 10) <= {(10, 1, 0), (10, 1, 6), (10, 2, 0), (10, 2, 17)})`),
    python(`import ctypes, errno
libc = ctypes.CDLL(None, use_errno=True)
harmless = [0x40049409, 0x4020940D, 0x80086601, 0xC020660B]
near = {request ^ 1 << bit for request in harmless for bit in [*range(8), *range(16, 32)]}
whole = {family << 8 | number for family in b"fvX\\x94" for number in range(256)}
def passes(request):
    libc.ioctl(-1, ctypes.c_ulong(request))
    return ctypes.get_errno() != errno.EOPNOTSUPP
print(sorted(filter(passes, {*harmless, *near, *whole})) == harmless)`),
  ]);
  assert.equal(
    sockets,
    "[(1, 1), (1, 5)]\n" +
      "[(2, 1, 0), (2, 1, 6), (2, 2, 0), (2, 2, 17), (16, 1, 0), (16, 2, 0), (16, 3, 0), (16, 5, 0)]\n" +
      "True\n[exit status 0]",
  );
  assert.equal(requests, "True\n[exit status 0]");
});
