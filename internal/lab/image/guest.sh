# mmdebstrap hook: make the root file system in $1 one that boots on a kernel of its own.
set -eu
root=$1

echo '/dev/vda1 / ext4 defaults 0 0' >"$root/etc/fstab"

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

# The first boot runs this in place of init.
cat >"$root/usr/libexec/pinion-lab/first-boot" <<'EOF'
#!/bin/sh
set -eu
export PATH=/usr/sbin:/usr/bin
. /usr/libexec/pinion-lab/install-bootloader
sync
echo 'pinion-lab: the bootloader is installed'
echo u >/proc/sysrq-trigger
sleep 2
echo b >/proc/sysrq-trigger
EOF
chmod +x "$root/usr/libexec/pinion-lab/first-boot"
