// Package bootloader adds kernel arguments to a host's boot entries, and takes exactly those back.
package bootloader

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"pinion/pkg/base/kernelargs"
	"pinion/pkg/host"
)

// Each owner of arguments has its own set, so that none removes another's. A host feature names its own owner.
const (
	OwnerIsolation = "cpu-isolation"
	OwnerModule    = "kernel_args"
)

// Request is the whole of one owner's arguments. They replace the owner's earlier ones; none removes them.
type Request struct {
	Owner string
	Args  kernelargs.Line
	// Replace allows taking away someone else's arguments that contradict these, until these are removed.
	Replace bool
}

// Result is the state of the owner's arguments.
type Result struct {
	Bootloader string
	// RebootRequired says that the running kernel lacks some of them, or has some that were removed or replaced.
	RebootRequired bool
}

// ManualError says that the operator must add the arguments, because Pinion does not edit this bootloader.
type ManualError struct {
	Bootloader string
	Args       kernelargs.Line
}

// Reason says why Pinion cannot add them.
func (e *ManualError) Reason() string {
	if e.Bootloader == None {
		return "the host does not boot through a bootloader that Pinion can edit"
	}
	return "Pinion does not edit the boot entries of " + e.Bootloader
}

// Fix tells the operator what to do.
func (e *ManualError) Fix() string {
	return "add these kernel arguments by hand, reboot and run again: " + e.Args.String()
}

func (e *ManualError) Error() string { return e.Reason() + "; " + e.Fix() }

// loader is one way of storing arguments.
type loader interface {
	// foreign returns the arguments that are not Pinion's, as they were before it replaced any.
	foreign(rec *record) ([]entry, error)
	// frames returns the same arguments as they stand around Pinion's, in each command line.
	frames(rec *record) ([]frame, error)
	// write makes the files carry the wish beside tuned's arguments, and reports whether any changed.
	write(rec *record, w wish, tuned kernelargs.Line) (bool, error)
	// generate is the command that makes boot entries of the files, or nil if the files are the entries.
	generate() []string
	// entries reads back what the next boot will get.
	entries() ([]entry, error)
}

// Owned returns the arguments that Pinion holds for an owner, and its former ones that the kernel runs with until the
// next reboot.
func Owned(h *host.Host, owner string) (owned, retired kernelargs.Line, err error) {
	rec, err := loadRecord(h)
	if err != nil {
		return nil, nil, err
	}
	return rec.Sets[owner], rec.Retired[owner], nil
}

// Apply makes the boot entries carry the request, and reads them back. It changes nothing if it returns Conflicts
// or a *ManualError. A bootloader that Pinion does not edit is no error once the kernel runs with the arguments.
func Apply(h *host.Host, request Request) (Result, error) {
	h = h.As(stateName)
	result := Result{Bootloader: Detect(h)}
	for _, arg := range request.Args {
		if err := kernelargs.Validate(arg); err != nil {
			return result, fmt.Errorf("the kernel argument %q %w", arg, err)
		}
	}
	running, err := kernelargs.Running(h.Root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return result, err
	}
	rec, err := loadRecord(h)
	if err != nil {
		return result, err
	}
	involved := len(request.Args)+len(rec.Sets[request.Owner]) > 0 || len(rec.Sets) == 0 && len(rec.Edits) > 0 || rec.Stale
	rec.set(request.Owner, request.Args, running)
	missing := running.Missing(request.Args)
	if !Editable(result.Bootloader) {
		if len(missing) > 0 {
			return result, &ManualError{result.Bootloader, request.Args}
		}
		return result, nil
	}
	if overruled := rec.wish().args.Missing(request.Args); len(overruled) > 0 {
		return result, fmt.Errorf("%s contradicts the host's CPU plan: change the cpu_isolation_ variables instead", overruled)
	}
	if involved {
		if err := update(h, loaderFor(h, result.Bootloader), rec, request.Replace); err != nil {
			return result, err
		}
	}
	own := wishOf(request.Owner, request.Args)
	own.clashes = rec.clashes[request.Owner]
	unwanted := slices.Concat(rec.Retired[request.Owner], own.rivals(running))
	// Without a running kernel to compare with, as in an image, whatever was removed counts as running.
	result.RebootRequired = len(missing)+len(unwanted) > 0 || running == nil && involved
	return result, rec.save(h)
}

// ApplyToRunning is Apply for arguments that this very machine must boot with. GRUB always passes BOOT_IMAGE. Without
// it, as with a direct-kernel VM, PXE or a container, GRUB's files are not what boots.
func ApplyToRunning(h *host.Host, request Request) (Result, error) {
	running := kernelargs.Parse(h.Text("/proc/cmdline"))
	if len(request.Args) == 0 || len(running.WithKeys("BOOT_IMAGE")) > 0 || !Editable(Detect(h)) {
		return Apply(h, request)
	}
	if len(running.Missing(request.Args)) > 0 {
		return Result{}, &ManualError{None, request.Args}
	}
	return Result{Bootloader: None}, nil
}

func loaderFor(h *host.Host, bootloader string) loader {
	if bootloader == GRUB {
		return dropIn{h}
	}
	return inPlace{h: h, bls: bootloader == BLS}
}

func update(h *host.Host, l loader, rec *record, replace bool) error {
	frames, err := l.frames(rec)
	if err != nil {
		return err
	}
	for owner, args := range rec.Sets {
		rec.clashes[owner] = wishOf(owner, args).clashesIn(frames)
	}
	w, tuned := rec.wish(), tunedArgs(h)
	if err := settleConflicts(h, l, rec, replace); err != nil {
		return err
	}
	if len(w.rivals(tuned)) > 0 {
		tuned = nil
	}
	for _, f := range frames {
		if err := w.rehearse(f, tuned); err != nil && len(w.args) > 0 {
			return err
		}
	}
	// A trial on a copy of the record finds out whether the files can take the wish, before any of them changes.
	trial, err := loadRecord(h)
	if err != nil {
		return err
	}
	changes, err := loaderFor(h.DryRun(), Detect(h)).write(trial, w, tuned)
	if err != nil {
		return err
	}
	rec.Stale = rec.Stale || changes
	if len(w.rivals(tunedProfileArgs(h))) > 0 {
		if err := stopTuned(h, rec); err != nil {
			return err
		}
	}
	if err := rec.save(h); err != nil {
		return err
	}
	if _, err := l.write(rec, w, tuned); err != nil {
		return err
	}
	if len(w.args.WithKeys(slices.Concat(kernelargs.IsolationKeys, kernelargs.HugepageKeys)...)) == 0 {
		if err := resumeTuned(h, rec); err != nil {
			return err
		}
	}
	return publish(h, l, rec)
}

// settleConflicts refuses rival arguments that the operator has not allowed Pinion to replace, now or on an earlier run.
func settleConflicts(h *host.Host, l loader, rec *record, replace bool) error {
	foreign, err := l.foreign(rec)
	if err != nil {
		return err
	}
	w := rec.wish()
	var conflicts Conflicts
	var replaced kernelargs.Line
	for _, e := range append(foreign, entry{tunedSource(h), tunedProfileArgs(h)}) {
		rivals := w.rivals(e.args)
		if unsettled := rec.Replaced.Missing(rivals); len(unsettled) > 0 && !replace {
			conflicts = append(conflicts, entry{e.where, unsettled})
		}
		replaced = append(replaced, replaced.Missing(rivals)...)
	}
	if conflicts != nil {
		return conflicts
	}
	rec.Replaced = replaced
	return nil
}
