export function withoutWatches(world) {
  const drop = "--ambient-caps=-all --inh-caps=-all --bounding-set=-all,+dac_override,+fowner";
  world.launcher.unshift("/usr/bin/unshare", "--map-current-user", "--keep-caps", "/bin/sh", "-c", `echo 0 > /proc/sys/user/max_inotify_watches && exec /usr/bin/setpriv ${drop},+setfcap "$@"`, "sh");
}
