package java_test

import (
	"testing"

	"cerebrum/internal/config"
	"cerebrum/internal/preset"
	"cerebrum/internal/preset/presettest"
)

func TestOnlyAJavaModuleThatNamesMockitoMayAttach(t *testing.T) {
	for _, c := range []struct {
		language, file, text string
		want                 bool
	}{{"java", "pom.xml", "mockito-core", true}, {"java", "pom.xml", "junit", false}, {"rust", "Cargo.toml", "# mockito", false}} {
		d := presettest.Checkout(t, map[string]string{c.file: c.text})
		if stems := preset.For(t.Context(), d, config.Module{Language: c.language}).Sandbox.Stems; (stems != nil) != c.want {
			t.Errorf("%+v gets %q", c, stems)
		}
	}
}
