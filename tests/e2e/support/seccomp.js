// Makes the kernel seem to refuse some system calls of a world's galley.

/** Starts galley below a filter of Python's making. `rule` is a line that adds to `rules`. */
export function belowFilter(world, rule) {
  const script = `
import ctypes as c, os, sys
lib = c.CDLL("libseccomp.so.2")
lib.seccomp_init.restype = c.c_void_p
class Test(c.Structure): _fields_ = [("index", c.c_uint), ("op", c.c_int), ("a", c.c_uint64), ("b", c.c_uint64)]
ALLOW, ERRNO, MASKED_EQ = 0x7FFF0000, 0x50000, 7
rules = c.c_void_p(lib.seccomp_init(ALLOW))
def refuse_flag(flag, error, name=b"seccomp"):
    call = lib.seccomp_syscall_resolve_name(name)
    assert lib.seccomp_rule_add_array(rules, ERRNO | error, call, 1, c.byref(Test(1, MASKED_EQ, flag, flag))) == 0
def refuse_clone(flags, error):
    call = lib.seccomp_syscall_resolve_name(b"clone")
    assert lib.seccomp_rule_add_array(rules, ERRNO | error, call, 1, c.byref(Test(0, MASKED_EQ, 0xFFFFFFFF, flags))) == 0
def refuse_call(name, error):
    assert lib.seccomp_rule_add_array(rules, ERRNO | error, lib.seccomp_syscall_resolve_name(name), 0, None) == 0
${rule}
assert lib.seccomp_load(rules) == 0
os.execv(sys.argv[1], sys.argv[1:])`;
  world.launcher.push("/usr/bin/python3", "-c", script);
}
