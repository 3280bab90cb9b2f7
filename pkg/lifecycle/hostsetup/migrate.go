package hostsetup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"pinion/pkg/base/wait"
	"pinion/pkg/config/catalog"
	"pinion/pkg/host"
	"pinion/pkg/host/install"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/engine/driver"
	"pinion/pkg/kubernetes/engine/setup"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/kubernetes/kubelet"
)

// migration names both engines while both may be running.
const migration = "engine-migration"

// migrate moves a drained node to another engine. Before the drain it only fetches.
// If the new engine does not run pods, the node goes back, and the status says why.
func (n *Setup) migrate(from, to string) error {
	h := n.Host
	if !n.Orders.Does().Migrates {
		return fmt.Errorf("container_manager is %s, but the node runs %s: move it with migrate-engine.yml", to, from)
	}
	before := n.status
	files, err := n.filesToInstall(to)
	if n.status.Held = before.Held; err != nil {
		return err
	}
	if !n.Drained || h.Log.Check {
		n.status.Pending = append(n.status.Pending, "engine "+from+" to "+to)
		return nil
	}
	if err := h.SaveState(migration, []string{from, to}); err != nil {
		return err
	}
	// The new engine starts beside the old one, which most failures therefore leave untouched.
	if err = n.installEngine(to, files, true); err == nil {
		if err = n.switchEngine(before.Engine, n.status.Engine); err == nil {
			return n.endMigration(to)
		}
		if backErr := n.switchEngine(n.status.Engine, before.Engine); backErr != nil {
			return fmt.Errorf("%s did not come up: %w\nand neither did %s again: %w", to, err, from, backErr)
		}
	}
	n.status = before
	n.status.RolledBack = fmt.Sprintf("%s did not come up, so the node stays on %s: %v", to, from, err)
	return errors.Join(n.endMigration(from), n.forgetPrograms(from, files))
}

// endMigration retires the engine that the node has left or given up, also after a run that was cut short.
func (n *Setup) endMigration(current string) error {
	var engines []string
	if found, err := n.Host.LoadState(migration, &engines); !found {
		return err
	}
	for _, name := range engines {
		if name != current {
			if err := setup.Retire(n.Host, name); err != nil {
				return err
			}
		}
	}
	return n.Host.DropState(migration)
}

// forgetPrograms removes those of files that the node's engine does not use, so that they cannot replace its own.
func (n *Setup) forgetPrograms(name string, files []catalog.Download) (err error) {
	needed, _ := n.Settings.CatalogWith(name).Files(n.Facts.Arch)
	for _, file := range files {
		if !slices.ContainsFunc(needed, func(f catalog.Download) bool { return f.Component == file.Component }) {
			err = errors.Join(err, install.Remove(n.Host, file.Component))
			if d := engine.Named(file.Component); d.Traits().ServesOthers {
				// The node's engine runs on this one, and gets its own package's back.
				err = errors.Join(err, setup.Remove(n.Host, file.Component), driver.Restart(n.Host, d, "restart"))
			}
		}
	}
	return err
}

func (n *Setup) switchEngine(from, to engine.Info) error {
	h := n.Host
	if err := kubelet.Stop(h); err != nil {
		return err
	}
	if err := removeSandboxes(h, from); err != nil {
		return err
	}
	n.status.Engine = to
	if err := errors.Join(kubeadm.RecordSocket(h, to.Endpoint), n.configureKubelet(to)); err != nil {
		return err
	}
	// Pinning hooks the new engine before its first sandbox.
	held := n.status.Held
	if err := n.applyFeatures(); err != nil {
		return err
	}
	n.status.Held = held
	if err := kubelet.Settle(h); err != nil {
		return err
	}
	return h.WithJournal(wait.For(h.Ctx, "a container to run on "+to.Name, 3*time.Minute, func(ctx context.Context) error {
		return engine.Use(to.Endpoint, func(client *engine.Client) error {
			running := &cri.ContainerFilter{State: &cri.ContainerStateValue{State: cri.ContainerState_CONTAINER_RUNNING}}
			list, err := client.ListContainers(ctx, &cri.ListContainersRequest{Filter: running})
			if err == nil && len(list.Containers) == 0 {
				return errors.New("none runs")
			}
			return err
		})
	}), kubelet.Unit)
}

// removeSandboxes does nothing for an engine that does not answer.
func removeSandboxes(h *host.Host, e engine.Info) error {
	if !h.Live() || e.Endpoint == "" {
		return nil
	}
	if _, _, down := engine.Ask(h.Ctx, e.Endpoint); down != nil {
		return nil
	}
	return engine.Use(e.Endpoint, func(client *engine.Client) error {
		if list, err := client.ListPodSandbox(h.Ctx, &cri.ListPodSandboxRequest{}); err != nil || len(list.Items) == 0 {
			return err
		}
		return h.Log.Do("remove the pods of "+e.Name, func() error { return client.RemoveSandboxes(h.Ctx) })
	})
}
