// Package strict holds code in which a careless mutant would not compile.
package strict

import (
	"path"
	"regexp"
	"strings"
)

const (
	small = 1
	large = 2
	page  = 1 << 12
)

type name string

func check(int) error { return nil }

func size(kind int, unit name) (name, error) {
	if err := check(kind); err != nil {
		return "", err
	}
	switch kind {
	case small:
		return unit + "s", nil
	case large, large + 1:
		return unit + unit, nil
	}
	panic("no such size")
}

func sum(rows [][2]uint8, ready func() bool) int {
	total, last := 0, 0
outer:
	for _, row := range rows {
		if row[1] == 255 && !ready() {
			continue
		}
		for i := 0; i < len(row); i++ {
			weight := int(row[i]) * 0
			total += weight / page
			if total > last {
				last = i
				break outer
			}
		}
	}
	if ready() {
		total--
	}
	return total
}

var word = regexp.MustCompile(`^\w+$`)

// The only use of an import must stay, and so must that of a variable.
func tidy(name string) bool {
	prefix := "v"
	return word.MatchString(strings.ToLower(strings.TrimPrefix(path.Clean(name), prefix)))
}
