//go:build unix

package main

import (
	"encoding/json"
	"reflect"
	"slices"

	"cerebrum/internal/store"
)

// same FILE FILE requires that two JSON documents name runs with the same summary, records and rows,
// apart from their ids and times.
func same(ts *script, files []string) {
	var sides [2][]any
	results := store.At(ts.MkAbs("."))
	for i, file := range files {
		var document struct{ Runs []store.Run }
		ts.Check(json.Unmarshal([]byte(ts.ReadFile(file)), &document))
		for _, run := range document.Runs {
			records, err := results.Records(run.ID)
			ts.Check(err)
			for n := range records {
				records[n].Duration, records[n].Cached = 0, false
			}
			rows, err := results.Files(run.ID)
			ts.Check(err)
			sources, err := results.Sources(run.ID)
			ts.Check(err)
			run.ID, run.StartedAt, run.Duration, run.Seed, run.Merged = "", "", 0, nil, nil
			sides[i] = append(sides[i], run, records, rows, sources)
		}
	}
	if len(sides[0]) == 0 || !slices.EqualFunc(sides[0], sides[1], reflect.DeepEqual) {
		a, _ := json.Marshal(sides[0])
		b, _ := json.Marshal(sides[1])
		ts.Fatalf("the runs differ, or there are none:\n%s\n%s", a, b)
	}
}
