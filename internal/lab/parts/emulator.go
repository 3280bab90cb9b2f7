package parts

import (
	"context"
	"path/filepath"
)

// Emulator is a QEMU that is unpacked from Debian 13. A host's own may lack igb, and before 8.1 an emulated
// CPU now and then runs stale code while the kernel patches itself ("Oops: int3").
type Emulator string

// Command starts it with its own libraries and firmware.
func (root Emulator) Command() []string {
	in := func(path string) string { return filepath.Join(string(root), path) }
	return []string{"env", "QEMU_MODULE_DIR=" + in(libDir+"/qemu"), in(libDir + "/ld-linux-x86-64.so.2"), "--library-path", in(libDir),
		in("usr/bin/qemu-system-x86_64"), "-L", in("usr/share/qemu"), "-L", in("usr/share/seabios")}
}

func (s *Set) addEmulator(ctx context.Context, c *cache) error {
	qemu := debian("qemu", "qemu-system-x86")
	s.Emulator = Emulator(c.path(qemu, "root"))
	return c.ensure(ctx, qemu)
}
