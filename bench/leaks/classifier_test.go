package main

import (
	"fmt"
	"testing"
)

func TestItFindsAStrayPass(t *testing.T) {
	project := func(name string) (all []example) {
		for i := range 20 {
			line := fmt.Sprintf("+%s%d = f(%d)\n", name, i, i)
			all = append(all, example{features(line + "+    g()\n"), false}, example{features(line + "+    pass\n"), true})
		}
		return all
	}
	if got := train(project("a")).accuracy(project("b")); got != 1 {
		t.Errorf("its accuracy is %g", got)
	}
}
