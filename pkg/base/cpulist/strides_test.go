package cpulist

import (
	"math/rand/v2"
	"testing"
)

func TestStrided(t *testing.T) {
	for _, list := range []string{"", "3", "0,2,4", "0-3,8", "2-120:1/2,130-248:1/2", "0-1,3-119:1/2,121-129", "1-63:3/4", "0-56:1/8,2-60:3/8"} {
		if cpus, err := Parse(list); err != nil || cpus.Strided() != list {
			t.Errorf("%s is written as %s, %v", list, cpus.Strided(), err)
		}
	}
}

func TestStridesKeepTheSet(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		var cpus []int
		period, pattern := 1+r.IntN(12), r.Uint32()
		for cpu := range r.IntN(300) {
			if inPattern, flaw := pattern>>(cpu%period)&1 == 1, r.IntN(40) == 0; inPattern != flaw {
				cpus = append(cpus, cpu)
			}
		}
		want := Of(cpus...)
		if got, err := Parse(want.Strided()); err != nil || !got.Equal(want) {
			t.Fatalf("%s is written as %s, %v", want, want.Strided(), err)
		}
	}
}
