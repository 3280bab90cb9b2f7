package layout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"syscall"
	"time"

	"pinion/pkg/host"
	"pinion/pkg/network/sriov/pci"
)

// Kernel changes a host's ports. It compares with sysfs each time, so a second call finishes what a first began.
type Kernel struct {
	*host.Host
	// Write gives a file under /sys a value, on which the kernel acts.
	Write func(file, value string) error
}

// On returns the kernel of a real host.
func On(h *host.Host) Kernel {
	return Kernel{h, func(file, value string) error { return os.WriteFile(h.Path(file), []byte(value), 0) }}
}

// DryRun only learns what would change.
func (k Kernel) DryRun() Kernel { return Kernel{k.Host.DryRun(), k.Write} }

// Make gives a port its VFs. Those for vfio-pci stay unbound until the host has an IOMMU.
func (k Kernel) Make(want Port) error {
	port, err := k.find(want)
	if err != nil {
		return err
	}
	// A VF's driver cannot reset it while the port is down.
	if !port.Up {
		if err := k.setLink(port.Function, "up"); err != nil {
			return err
		}
	}
	if port.MTU < want.MTU() {
		if err := k.setLink(port.Function, "mtu", strconv.Itoa(want.MTU())); err != nil {
			return err
		}
	}
	made := !want.Others && len(port.VFs) != want.Count
	if made {
		if port, err = k.recount(port, want.Count); err != nil || k.Log.Check {
			return err
		}
	}
	if len(port.VFs) < want.Count {
		return fmt.Errorf("%s has %d VFs, and had %d that someone else made", port.Name(), len(port.VFs), want.Count)
	}
	for i := range port.VFs {
		if use := want.Use(i); !IsVFIO(use) || pci.HasIOMMU(k.Host, port.Function) {
			err = errors.Join(err, k.setVF(port, i, use, made))
		}
	}
	return err
}

// GiveBack undoes what last asked of a port and next does not. With the zero next, the port is as it was found.
func (k Kernel) GiveBack(last, next Port) error {
	port, err := k.find(last)
	if err != nil {
		k.Log.Warn("sriov_pools: %v, so there is nothing to put back", err)
		return nil
	}
	leaves, recounted := next.Address == "", false
	if found := len(last.Found.VFs); leaves && !last.Others && len(port.VFs) != found {
		if port, err = k.recount(port, found); err != nil {
			return err
		}
		recounted = true
	}
	// VFs that are about to be made anew need nothing.
	if len(port.VFs) == next.Count || leaves && (!recounted || !k.Log.Check) {
		for i := range port.VFs {
			had, gets, back := last.Use(i), next.Use(i), last.before(i, len(port.VFs))
			if !recounted && (had.Driver == "" || gets.Driver != "" || next.Others && gets.Resource != "") {
				back.Driver = ""
			}
			if !recounted && (had.MTU == 0 || gets.MTU != 0) {
				back.MTU = 0
			}
			if err := k.setVF(port, i, back, recounted); err != nil {
				return err
			}
		}
	}
	if mtu := max(last.Found.MTU, next.MTU()); port.MTU == last.MTU() && port.MTU > mtu {
		if err := k.setLink(port.Function, "mtu", strconv.Itoa(mtu)); err != nil {
			return err
		}
	}
	if leaves && port.Up && !last.Found.Up && UseByHost(k.Host, port.Function) == "" {
		return k.setLink(port.Function, "down")
	}
	return nil
}

func (k Kernel) find(want Port) (pci.Port, error) {
	port, found := pci.PortAt(k.Host, want.Address)
	switch {
	case !found:
		return port, fmt.Errorf("the host has no port %s", want.Address)
	case port.Vendor+":"+port.Device != want.ID:
		return port, fmt.Errorf("%s is another device now, %s:%s and not %s", want.Address, port.Vendor, port.Device, want.ID)
	case port.Link == "":
		return port, fmt.Errorf("the port %s has no interface", want.Address)
	}
	return port, nil
}

// Await waits for a port's driver, for VFs that someone else makes, and for udev to have named them all, as a boot must.
func (k Kernel) Await(want Port) error {
	err := k.Host.Await("the port "+want.Address, 2*time.Minute, func(context.Context) error {
		port, err := k.find(want)
		if err == nil && want.Others && len(port.VFs) < want.Count {
			err = fmt.Errorf("it has %d of %d VFs", len(port.VFs), want.Count)
		}
		return err
	})
	if err == nil {
		k.settle()
	}
	return err
}

func (k Kernel) setLink(f pci.Function, words ...string) error {
	return k.Run(append([]string{"ip", "link", "set", "dev", f.Link}, words...)...)
}

// recount removes all VFs first, as the kernel demands.
func (k Kernel) recount(port pci.Port, count int) (pci.Port, error) {
	err := k.Log.Do(fmt.Sprintf("give %s %d VFs in place of %d", port.Name(), count, len(port.VFs)), func() error {
		if err := k.Write(port.Path("sriov_numvfs"), "0"); err != nil || count == 0 {
			return err
		}
		return k.Write(port.Path("sriov_numvfs"), strconv.Itoa(count))
	})
	if errors.Is(err, syscall.ENOMEM) {
		err = fmt.Errorf("%w: the firmware leaves them no room. Turn SR-IOV on in the BIOS, or boot with pci=realloc", err)
	}
	if err != nil {
		return port, fmt.Errorf("giving %s %d VFs: %w", port.Name(), count, err)
	}
	k.settle()
	port, _ = pci.PortAt(k.Host, port.Address)
	return port, nil
}

// settle waits for udev, which loads a new function's driver and names its interface.
func (k Kernel) settle() {
	_, _ = k.Query("udevadm", "settle", "--timeout=60") // Another device may keep udev busy.
}

// setVF leaves alone what use leaves empty. fresh says that the VF has just been made.
func (k Kernel) setVF(port pci.Port, i int, use Use, fresh bool) (err error) {
	vf := port.VFs[i]
	if use.Driver+use.Resource == "" && use.MTU == 0 {
		return nil
	}
	if fresh && vf.Driver != "" {
		if vf, err = k.awaitLink(vf); err != nil {
			return err
		}
	}
	// mlx5 derives a VF's RDMA identity from the address that the port has for it, and reads that when it is bound.
	if use.Driver != "" && !use.Fits(vf.Driver) || fresh && use.RDMA {
		if vf, err = k.bind(port, i, vf, use); err != nil {
			return fmt.Errorf("binding VF %d of %s (%s) to %s: %w", i, port.Name(), vf.Address, use.Driver, err)
		}
	}
	if use.MTU != 0 && vf.Link != "" && vf.MTU != use.MTU && !IsVFIO(use) {
		return k.setLink(vf, "mtu", strconv.Itoa(use.MTU))
	}
	return nil
}

// awaitLink waits for an interface that a driver registers late, and for udev to have named it.
func (k Kernel) awaitLink(vf pci.Function) (pci.Function, error) {
	err := k.Host.Await("the interface of "+vf.Address, time.Minute, func(context.Context) error {
		if pci.FunctionAt(k.Host, vf.Address).Link == "" {
			return errors.New(vf.Driver + " has made none; see dmesg")
		}
		k.settle()
		return nil
	})
	return pci.FunctionAt(k.Host, vf.Address), err
}

func (k Kernel) bind(port pci.Port, i int, vf pci.Function, use Use) (pci.Function, error) {
	// A program reads the VF's address from the port, which has none for it until it is told.
	if vf.Link != "" && vf.MAC != "00:00:00:00:00:00" {
		if err := k.setLink(port.Function, "vf", strconv.Itoa(i), "mac", vf.MAC); err != nil {
			return vf, err
		}
	}
	override := "\n"
	if use.Driver != KernelDriver {
		if override = use.Driver; !k.Exists(pci.Bus + "/drivers/" + override) {
			if err := k.Run("modprobe", override); err != nil {
				return vf, err
			}
		}
	}
	err := k.Log.Do(fmt.Sprintf("bind VF %d of %s to %s", i, port.Name(), use.Driver), func() error {
		if vf.Driver != "" {
			if err := k.Write(vf.Path("driver", "unbind"), vf.Address); err != nil {
				return err
			}
		}
		if err := k.Write(vf.Path("driver_override"), override); err != nil {
			return err
		}
		if err := errors.Join(k.Write(pci.Bus+"/drivers_probe", vf.Address), k.Write(vf.Path("driver_override"), "\n")); err != nil {
			return err
		}
		if vf = pci.FunctionAt(k.Host, vf.Address); !use.Fits(vf.Driver) {
			return errors.New("no such driver has taken it; see dmesg")
		}
		return nil
	})
	if err != nil || k.Log.Check || use.Driver != KernelDriver {
		return vf, err
	}
	return k.awaitLink(vf)
}

// LoadRDMA loads the modules whose devices the plugin gives a pod.
func (k Kernel) LoadRDMA(l Layout) error {
	if !l.Has(func(u Use) bool { return u.RDMA }) || k.Exists("/dev/infiniband/rdma_cm") {
		return nil
	}
	return k.Run("modprobe", "--all", "ib_uverbs", "rdma_ucm")
}
