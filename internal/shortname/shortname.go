// Package shortname shortens names for a table.
package shortname

import "slices"

// longestName is how much of a name a table shows.
const longestName = 28

// Of shortens each of a set of names so that no two look alike. printed gives a whole name as it would be shown.
func Of(names []string, printed func(string) string) map[string]string {
	groups := map[string][]string{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		cut := cutMiddle([]rune(printed(name)))
		groups[cut] = append(groups[cut], name)
	}
	short := map[string]string{}
	for cut, alike := range groups {
		for _, name := range alike {
			short[name] = cut
		}
		if len(alike) > 1 {
			showDifferences(alike, short, printed)
		}
	}
	return short
}

func cutMiddle(name []rune) string {
	if len(name) <= longestName {
		return string(name)
	}
	return string(name[:longestName/2]) + "…" + string(name[len(name)-longestName/2+1:])
}

// showDifferences shortens sorted names to the stretch from the word where they first differ. If that
// is not enough to tell them apart, they are shown whole.
func showDifferences(alike []string, short map[string]string, printed func(string) string) {
	first, last := []rune(printed(alike[0])), []rune(printed(alike[len(alike)-1]))
	same := 0
	for same < min(len(first), len(last)) && first[same] == last[same] {
		same++
	}
	start := same
	for start > max(0, same-longestName/2) && first[start-1] != ' ' {
		start--
	}
	var cuts []string
	for _, name := range alike {
		text := []rune(printed(name))
		rest := text[min(start, len(text)):]
		if len(rest) >= longestName {
			rest = append(rest[:longestName-2], '…')
		}
		cuts = append(cuts, "…"+string(rest))
	}
	distinct := len(slices.Compact(slices.Sorted(slices.Values(cuts)))) == len(cuts)
	for i, name := range alike {
		if short[name] = cuts[i]; !distinct {
			short[name] = printed(name)
		}
	}
}
