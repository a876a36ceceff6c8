# shellcheck shell=sh
# The first process of a virtual machine. The initramfs sources this in BusyBox's shell, with the
# folder that Galley shares mounted at /host. The agent owns every file of the root file system, so
# nothing from there may run here, as root. A step that fails ends the VM.

mkdir -p /dev /proc /sys /system /disk /machine
mount -t devtmpfs devtmpfs /dev
mount -t proc proc /proc
mount -t sysfs sysfs /sys

# Disks get their names in the order in which they are found, so only the serial number is certain.
disk_named() {
  for device in /sys/block/vd*; do
    [ "$(cat "$device/serial")" != "$1" ] || echo "/dev/${device##*/}"
  done
}

mount -t squashfs -o ro "$(disk_named system)" /system
if ! mount -t ext4 -o noatime,discard,noinit_itable,commit=1 "$(disk_named disk)" /disk; then
  echo "galley: bad disk"
  reboot -f
fi
mkdir -p /disk/upper /disk/work
chown 1000:1000 /disk/upper
mount -t overlay -o nosuid,nodev,redirect_dir=on,lowerdir=/system,upperdir=/disk/upper,workdir=/disk/work \
  overlay /machine

mkdir -p /dev/pts /dev/shm /machine/.galley
mount -t devpts -o ptmxmode=666 devpts /dev/pts
mount -t tmpfs -o nosuid,nodev tmpfs /dev/shm
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr
mount -o rbind /dev /machine/dev
mount -o bind /proc /machine/proc
mount -o bind /sys /machine/sys

# Each writable share goes in its place among the read-only ones. Galley changes their files from
# outside, so the kernel may cache only what a program has mapped.
for group in writable temp; do
  mkdir "/$group"
  mount -t 9p -o trans=virtio,version=9p2000.L,msize=512000,nosuid,nodev,cache=mmap $group /$group
  for share in "/$group"/*; do
    [ ! -d "$share" ] || mount -o bind "$share" "/host/shares/${share##*/}"
  done
done
mount -o rbind /host /machine/.galley

hostname galley
# In a user namespace the agent would have capabilities.
echo 0 >/proc/sys/user/max_user_namespaces
echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start
# Galley may be killed at any time, so what is installed goes to the disk within two seconds.
echo 100 >/proc/sys/vm/dirty_expire_centisecs
echo 100 >/proc/sys/vm/dirty_writeback_centisecs

# Shared files get their times from outside, and Make warns of one that lies in the future. So the
# clock is kept just ahead of the hardware's, which has whole seconds, and goes on while the
# computer sleeps.
advance_clock() {
  read -r outside </sys/class/rtc/rtc0/since_epoch
  [ "$(date +%s)" -gt "$outside" ] || date -s "@$((outside + 1))" >/dev/null
}
advance_clock
while sleep 10; do advance_clock; done &

until port=$(ls /dev/vport*p1 2>/dev/null); do sleep 0.02; done
# 9p cannot handle a deleted file that is still open, so temporary files go to the machine's disk.
# It reports no changes either, so file watchers have to poll.
env -i PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin LANG=C.UTF-8 TMPDIR=/var/tmp \
  USER=agent LOGNAME=agent SHELL=/bin/bash \
  CHOKIDAR_USEPOLLING=true WATCHPACK_POLLING=true WATCHFILES_FORCE_POLLING=true \
  /bin/busybox chroot /machine /.galley/executor 1000 1000 "$port"
sync
echo "galley: stopped"
reboot -f
