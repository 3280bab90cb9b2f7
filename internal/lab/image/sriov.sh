# mmdebstrap hook: have the guest in $1 name its ports with SR-IOV by their addresses.
set -eu
root=$1

for port in 0 1; do
	printf '[Match]\nPermanentMACAddress=52:54:00:99:01:0%s\n\n[Link]\nName=pf%s\n' $port $port >"$root/etc/systemd/network/10-pf$port.link"
done

# The driver comes late, so that the lab's own interface is always eth0.
echo 'blacklist igb' >"$root/etc/modprobe.d/lab.conf"
cat >"$root/etc/systemd/system/lab-ports.service" <<'EOF'
[Unit]
Description=Load the driver of the ports with SR-IOV

[Service]
Type=oneshot
ExecStart=modprobe igb

[Install]
WantedBy=multi-user.target
EOF
chroot "$root" systemctl enable lab-ports.service

# An emulated CPU takes long to unpack every driver.
echo MODULES=list >"$root/etc/initramfs-tools/conf.d/lab"
printf '%s\n' virtio_pci virtio_blk virtio_net ext4 crc32c_generic >>"$root/etc/initramfs-tools/modules"
chroot "$root" update-initramfs -u
