package config

import (
	"bytes"
	"os"
	"testing"
)

func TestTheSchemaHasEveryKey(t *testing.T) {
	known := descriptions()
	for _, k := range keys() {
		if known[k.name].form == nil {
			t.Errorf("%s %s is not described in schema.go", k.section, k.name)
		}
	}
	if published, err := os.ReadFile("../../docs/cerebrum.schema.json"); err != nil || !bytes.Equal(published, Schema()) {
		t.Error("it is not up to date: go run ./cmd/cerebrum schema > docs/cerebrum.schema.json")
	}
}
