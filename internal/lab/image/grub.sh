# mmdebstrap hook: have the guest in $1 boot through GRUB.
set -eu
root=$1

# Like a cloud image, the guest sets its arguments in a drop-in that replaces earlier ones.
mkdir -p "$root/etc/default/grub.d"
cat >"$root/etc/default/grub.d/50-cloudimg-settings.cfg" <<'EOF'
GRUB_TIMEOUT=0
GRUB_TERMINAL=console
GRUB_CMDLINE_LINUX="console=ttyS0 net.ifnames=0 panic=1 clearcpuid=cx16"
GRUB_CMDLINE_LINUX_DEFAULT="quiet mitigations=off"
EOF

echo 'grub-install /dev/vda; update-grub' >"$root/usr/libexec/pinion-lab/install-bootloader"
