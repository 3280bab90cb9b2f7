# mmdebstrap hook: have the guest in $1 boot through UEFI and systemd-boot.
set -eu
root=$1

mkdir -p "$root/efi"
echo '/dev/vda2 /efi vfat umask=0077 0 0' >>"$root/etc/fstab"
echo 'root=/dev/vda1 ro console=ttyS0 net.ifnames=0 panic=1 clearcpuid=cx16 quiet mitigations=off' >"$root/etc/kernel/cmdline"
# The entries are written before the node has its machine id.
echo debian >"$root/etc/kernel/entry-token"

cat >"$root/usr/libexec/pinion-lab/install-bootloader" <<'EOF'
export SYSTEMD_RELAX_ESP_CHECKS=1
mkfs.vfat -F 32 /dev/vda2
mount /efi
bootctl install --no-variables
kernel-install add "$(uname -r)" /vmlinuz /initrd.img
umount /efi
EOF
