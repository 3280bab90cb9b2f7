package multusnode

import "testing"

func TestResetLeavesWhatTheRestoredMultusNeeds(t *testing.T) {
	f := newFixture(t, true, map[string]string{"00-multus.conf": stock, "10-net.conflist": flannel})
	f.keep(true)
	f.podStarts(Thin)
	f.must(EndHandover(f.host()))
	_, err := AbandonLiveConfig(f.host(), f.settings, f.engine, true)
	f.must(err)
	needed := []string{DefaultBinDir + "/multus", CacheDir + "/a-running-pod", RunDir + "/multus.sock"}
	for _, file := range needed {
		f.write(file, "theirs")
	}
	f.write(netD+"00-multus.conf", stock)

	f.must(Feature{}.Remove(f.host()))
	f.requireConfigs("00-multus.conf=theirs 10-net.conflist")
	for _, file := range needed {
		if f.read(file) == "" {
			t.Errorf("%s is gone", file)
		}
	}
	if f.read(Kubeconfig) != "" {
		t.Error("Pinion's token stays")
	}
}

func TestResetTakesOnlyPinionsPartOfWhereabouts(t *testing.T) {
	// Beside another manager's Multus, whereabouts is all that Pinion runs on the node.
	f := newFixture(t, true, nil)
	own := []string{DefaultBinDir + "/whereabouts", WhereaboutsDir + "/" + WhereaboutsMarker, WhereaboutsDir + "/whereabouts.kubeconfig"}
	for _, file := range append(own, WhereaboutsDir+"/notes") {
		f.write(file, "text")
	}
	f.must(Feature{}.Remove(f.host()))
	for _, file := range own {
		if f.read(file) != "" {
			t.Errorf("%s stays", file)
		}
	}

	f.keep(false)
	f.write(own[1], "text")
	f.must(Feature{}.Remove(f.host()))
	if f.read(WhereaboutsDir+"/notes") == "" {
		t.Error("the operator's file is gone")
	}
}

func TestFilesOfAPodThatARestoreBroughtBackAreRemoved(t *testing.T) {
	f := newFixture(t, true, map[string]string{"10-net.conflist": flannel})
	f.podStarts(Thin)
	if report, err := WithdrawLiveConfig(f.host(), f.settings, f.engine, false); err != nil || !report.Unsettled {
		t.Errorf("got %+v, %v", report, err)
	}
}
