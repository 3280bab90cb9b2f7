# mmdebstrap hook: turn the root file system in $1 into a bare lab node.
set -eu
root=$1

chroot "$root" useradd --create-home --shell /bin/bash "$LAB_SUDO_USER"
chroot "$root" useradd --create-home --shell /bin/bash "$LAB_PASSWORD_USER"
echo "$LAB_PASSWORD_USER:$LAB_PASSWORD" | chroot "$root" chpasswd
cat >"$root/etc/sudoers.d/lab" <<EOF
$LAB_SUDO_USER ALL=(ALL:ALL) NOPASSWD: ALL
$LAB_PASSWORD_USER ALL=(ALL:ALL) ALL
Defaults:$LAB_PASSWORD_USER timestamp_timeout=0
EOF
chmod 0440 "$root/etc/sudoers.d/lab"

echo LANG=C.UTF-8 >"$root/etc/default/locale"

# Each node is given its own identity when it is created.
rm -f "$root"/etc/ssh/ssh_host_* "$root/var/lib/dbus/machine-id"
cat >"$root/etc/ssh/sshd_config.d/lab.conf" <<EOF
HostKey /etc/ssh/ssh_host_ed25519_key
AuthorizedKeysFile /etc/ssh/authorized_keys
PasswordAuthentication no
PerSourcePenalties no
EOF

# The crun behind the wrapper, out of sight of PATH and of dpkg.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get -o APT::Sandbox::User=root download crun
dpkg-deb --extract crun_*.deb files
install -D files/usr/bin/crun "$root/usr/libexec/pinion-lab/crun"
chroot "$root" /usr/libexec/pinion-lab/crun --version
