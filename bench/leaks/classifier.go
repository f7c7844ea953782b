package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
)

// example is a case as the classifier sees it.
type example struct {
	features []string
	bug      bool
}

var (
	token = regexp.MustCompile(`\w+|&&|\|\||[=!<>]=+|\S`)
	word  = regexp.MustCompile(`\w+`)
)

// features lists what stands on the surface of a diff: the tokens that it adds and removes, alone and in pairs, its short
// lines whole, the outline of its other lines, and its size.
func features(diff string) []string {
	const shortLine = 3
	found, counts := map[string]bool{}, map[string]int{}
	for line := range strings.Lines(diff) {
		mark := line[:1]
		if strings.HasPrefix(line, "+++ ") || strings.HasPrefix(line, "--- ") {
			mark = "file"
		}
		if counts[mark]++; mark != "+" && mark != "-" {
			continue
		}
		text := strings.TrimRight(line[1:], "\r\n")
		tokens := token.FindAllString(text, -1)
		for i, t := range tokens {
			found[mark+t], found[mark+strings.Join(tokens[max(0, i-1):i+1], " ")] = true, true
		}
		if len(tokens) <= shortLine {
			found[mark+"line "+strings.Join(tokens, " ")] = true
		}
		found[mark+"outline "+word.ReplaceAllString(strings.Join(tokens, " "), "w")] = true
		found[fmt.Sprint(mark, "ends in space ", text != strings.TrimRight(text, " \t"))] = true
	}
	size := func(n int) int { return int(2 * math.Log2(float64(1+n))) }
	for _, mark := range []string{"+", "-", "@", "file"} {
		found[fmt.Sprint("count of ", mark, size(counts[mark]))] = true
	}
	found[fmt.Sprint("growth ", size(counts["+"])-size(counts["-"]))] = true
	return slices.Sorted(maps.Keys(found))
}

// classifier is a logistic regression. The weight of "" is its bias.
type classifier map[string]float64

func (c classifier) chance(e example) float64 {
	sum := c[""]
	for _, f := range e.features {
		sum += c[f]
	}
	return 1 / (1 + math.Exp(-sum))
}

// train weighs bugs and controls alike. Its penalty on the weights' size makes it look for the few features that tell.
func train(examples []example) classifier {
	const steps, rate, penalty = 1500, 0.05, 0.005
	c, count := classifier{}, map[bool]float64{}
	for _, e := range examples {
		count[e.bug]++
	}
	for range steps {
		slope := classifier{}
		for _, e := range examples {
			miss := (map[bool]float64{true: 1}[e.bug] - c.chance(e)) / count[e.bug]
			for _, f := range append([]string{""}, e.features...) {
				slope[f] += miss
			}
		}
		for f, s := range slope {
			moved := c[f] + rate*s
			c[f] = math.Copysign(max(0, math.Abs(moved)-rate*penalty), moved)
		}
	}
	return c
}

// accuracy is the mean of that on the bugs and that on the controls, so that chance is a half.
func (c classifier) accuracy(examples []example) float64 {
	right, count := map[bool]float64{}, map[bool]float64{}
	for _, e := range examples {
		if count[e.bug]++; c.chance(e) > 0.5 == e.bug {
			right[e.bug]++
		}
	}
	return (right[true]/count[true] + right[false]/count[false]) / 2
}

// tells names the features that speak most for a bug.
func (c classifier) tells(n int) []string {
	all := slices.SortedFunc(maps.Keys(c), func(a, b string) int { return cmp.Or(cmp.Compare(c[b], c[a]), cmp.Compare(a, b)) })
	return all[:min(n, len(all))]
}
