# mmdebstrap hook: make the root file system in $1 one that boots on a kernel of its own.
set -eu
root=$1

echo '/dev/vda1 / ext4 defaults 0 0' >"$root/etc/fstab"

# Like a cloud image, the guest sets its arguments in a drop-in that replaces earlier ones.
mkdir -p "$root/etc/default/grub.d"
cat >"$root/etc/default/grub.d/50-cloudimg-settings.cfg" <<'EOF'
GRUB_TIMEOUT=0
GRUB_TERMINAL=console
GRUB_CMDLINE_LINUX="console=ttyS0 net.ifnames=0 panic=1 clearcpuid=cx16"
GRUB_CMDLINE_LINUX_DEFAULT="quiet mitigations=off"
EOF

cat >"$root/etc/systemd/system/lab-seed.service" <<'EOF'
[Unit]
Description=Take this node's identity from the second disk
DefaultDependencies=no
ConditionPathExists=!/etc/ssh/ssh_host_ed25519_key
After=systemd-remount-fs.service
Before=sysinit.target systemd-networkd.service systemd-machine-id-commit.service

[Service]
Type=oneshot
ExecStart=tar --extract --file /dev/vdb --directory / --exclude ./etc/machine-id
ExecStart=hostname --file /etc/hostname
ExecStart=sync

[Install]
WantedBy=sysinit.target
EOF
chroot "$root" systemctl enable lab-seed.service systemd-networkd.service
chroot "$root" systemctl mask systemd-networkd-wait-online.service sshd-keygen.service getty.target \
	apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer fstrim.timer

cat >"$root/usr/libexec/pinion-lab/install-grub" <<'EOF'
#!/bin/sh
set -eu
export PATH=/usr/sbin:/usr/bin
grub-install /dev/vda
update-grub
sync
echo 'pinion-lab: GRUB is installed'
echo u >/proc/sysrq-trigger
sleep 2
echo b >/proc/sysrq-trigger
EOF
chmod +x "$root/usr/libexec/pinion-lab/install-grub"
