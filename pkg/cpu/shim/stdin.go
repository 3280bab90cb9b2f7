package shim

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// setStdin makes content the standard input of the program that this process becomes. A pipe would not do: nothing
// reads it until the exec, so a long write would block.
func setStdin(content []byte) error {
	file, err := os.CreateTemp("/dev/shm", "pinion-runtime-")
	if err != nil {
		if file, err = os.CreateTemp("", "pinion-runtime-"); err != nil {
			return fmt.Errorf("pass on the new resources: %w", err)
		}
	}
	_, err = file.WriteAt(content, 0)
	return errors.Join(err, os.Remove(file.Name()), unix.Dup2(int(file.Fd()), 0), file.Close())
}
