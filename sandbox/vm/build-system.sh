#!/bin/sh
# Builds the system that Galley's virtual machines boot: a kernel, an initramfs and a root file
# system, all from Debian's packages. `galley build-vm` runs it.
#
# Usage: build-system.sh FOLDER [PACKAGE...]
set -eu
export LC_ALL=C
PATH=$PATH:/usr/sbin:/sbin

release=bookworm
folder=$1
shift
packages="ca-certificates curl fakeroot git less openssh-client patch procps ripgrep unzip xz-utils $*"
modules="virtio_pci virtio_balloon virtio_blk virtio_console 9pnet_virtio 9p"
modules="$modules squashfs crc32c_generic ext4 overlay"

fail() {
  echo "galley: $*" >&2
  exit 1
}

check_tools() {
  [ "$(uname -sm)" = "Linux x86_64" ] || fail "the VM runs only on Linux for x86-64."
  missing=
  for pair in mmdebstrap:mmdebstrap mksquashfs:squashfs-tools xz:xz-utils; do
    command -v "${pair%:*}" >/dev/null || missing="$missing ${pair#*:}"
  done
  [ -e /usr/share/keyrings/debian-archive-keyring.gpg ] || missing="$missing debian-archive-keyring"
  if [ "$(id -u)" != 0 ] && ! has_subordinate_ids && ! command -v fakechroot >/dev/null; then
    missing="$missing fakechroot fakeroot"
  fi
  [ -z "$missing" ] || fail "building the VM's system needs more tools: sudo apt install$missing"
}

has_subordinate_ids() {
  command -v newuidmap >/dev/null && grep -qs "^$(id -un):" /etc/subuid
}

# Prints the mirror that this computer's apt uses for the archive with a label, or else the default.
mirror_of() {
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' "Label: $1" 'Identifier: Packages' | head -n 1)
  echo "${mirror:-http://deb.debian.org/$2}"
}

# The kernel and BusyBox are only downloaded, since they go in the initramfs.
# shellcheck disable=SC2016
download_boot_packages='mkdir "$1/boot-packages" && cd "$1/boot-packages" &&
  export APT_CONFIG="$MMDEBSTRAP_APT_CONFIG" &&
  apt-get -qq -o APT::Sandbox::User=root download busybox-static \
    $(apt-cache depends linux-image-amd64 | sed -n "s/^ *Depends: //p")'

# The agent's user owns the whole system, so it can install packages without being root. Their
# scripts change owners and add users, which fakeroot lets them believe that they have done.
configure_root() (
  cd "$work/root"
  echo "agent:x:1000:1000::/home/galley:/bin/bash" >>etc/passwd
  echo "agent:x:1000:" >>etc/group
  printf "127.0.0.1 localhost galley\n::1 localhost\n" >etc/hosts
  echo galley >etc/hostname
  rm -f etc/resolv.conf
  echo force-unsafe-io >etc/dpkg/dpkg.cfg.d/galley
  printf '#!/bin/sh\nexec fakeroot /usr/bin/dpkg "$@"\n' >usr/local/bin/dpkg
  chmod +x usr/local/bin/dpkg
  printf '%s\n' 'Dir::Bin::dpkg "/usr/local/bin/dpkg";' 'APT::Install-Recommends "false";' \
    'Acquire::Languages "none";' >etc/apt/apt.conf.d/galley
  find . -type f -perm /6000 -exec chmod ug-s {} +
  # A mirror's password must not reach the agent.
  sed -i 's|://[^/@]*@|://|' etc/apt/sources.list
)

build_root() {
  cat >"$work/sources.list" <<END
deb $(mirror_of Debian debian) $release main
deb $(mirror_of Debian-Security debian-security) $release-security main
END
  mmdebstrap --variant=apt --include="$packages" \
    --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
    --customize-hook="$download_boot_packages" "$release" "$work/root.tar" - <"$work/sources.list"
  mkdir "$work/root"
  tar -xpf "$work/root.tar" -C "$work/root" --no-same-owner --exclude='./dev/*'
  mv "$work/root/boot-packages" "$work"
  configure_root
  mksquashfs "$work/root" "$work/new/root.squashfs" -force-uid 1000 -force-gid 1000 -no-xattrs \
    -comp lz4 -b 32K -quiet -no-progress
}

# QEMU boots the plain ELF file directly, which saves the seconds that it takes to unpack itself.
unpack_kernel() {
  for package in "$work"/boot-packages/*.deb; do
    dpkg-deb --extract "$package" "$work/boot"
  done
  set -- "$work"/boot/boot/vmlinuz-*
  offset=$(grep -abo 7zXZ "$1" | head -n 1 | cut -d: -f1)
  tail -c "+$offset" "$1" | xz -d --single-stream >"$work/new/kernel"
}

# Copies a module to the initramfs, and lists it after those that it needs. A module without a file
# is part of the kernel.
add_module() {
  [ ! -e "$work/initramfs/modules/$1.ko" ] || return 0
  file=$(find "$work/boot" -name "$(echo "$1" | sed 's/[-_]/[-_]/g').ko*" | head -n 1)
  [ -n "$file" ] || return 0
  xz -dcf "$file" >"$work/initramfs/modules/$1.ko"
  for needed in $(tr '\0' '\n' <"$work/initramfs/modules/$1.ko" | sed -n 's/^depends=//p' | tr , ' '); do
    add_module "$needed"
  done
  echo "$1" >>"$work/initramfs/modules/order"
}

# All that may change with Galley's version is in the boot script, which comes from the host.
build_initramfs() {
  mkdir -p "$work/initramfs/bin" "$work/initramfs/modules" "$work/initramfs/host"
  cp "$(find "$work/boot" -type f -name busybox -path '*/bin/*')" "$work/initramfs/bin"
  for module in $modules; do
    add_module "$module"
  done
  cat >"$work/initramfs/init" <<'END'
#!/bin/busybox sh
set -e
/bin/busybox --install -s /bin
while read -r module; do insmod "/modules/$module.ko"; done </modules/order
mount -t 9p -o trans=virtio,version=9p2000.L,msize=512000,nosuid,nodev,ro host /host
. /host/boot.sh
END
  chmod +x "$work/initramfs/init"
  (cd "$work/initramfs" && find . | bin/busybox cpio -o -H newc -R 0:0 >../new/initramfs 2>/dev/null)
}

for package in "$@"; do
  case $package in
    "" | [!a-z0-9]* | *[!a-z0-9+.-]*) fail "\"$package\" is not the name of a Debian package." ;;
  esac
done
check_tools
umask 022
mkdir -p "$folder"
work=$(mktemp -d "$folder/build.XXXXXX")
trap 'chmod -R u+rwX "$work"; rm -rf "$work"' EXIT
trap 'exit 130' INT TERM HUP
mkdir "$work/new"
build_root
unpack_kernel
build_initramfs
# A running machine keeps the files that it has opened.
mv -f "$work"/new/* "$folder"
echo "The VM's system is in $folder, and takes $(du -cm "$folder"/[kir]* | tail -n 1 | cut -f1) MiB."
