//go:build linux || darwin

package warm

import "testing"

func TestParseLineTakesOnlyOneCall(t *testing.T) {
	for text, want := range map[string]string{
		`A=1 B="x y" pytest -k 'a or b'`: `A=1; export A; B="x y"; export B; C=2; export C; exec pytest -k 'a or b'`,
		`mocha --grep "a|b" test/*.js`:   `C=2; export C; exec mocha --grep "a|b" test/*.js`,
		"pytest && flake8":               "", "pytest | tee log": "", "pytest $(ls)": "", "pytest\nflake8": "", "jest >log": "", "jest # all": "",
	} {
		line, err := ParseLine(text)
		if (err != nil) != (want == "") || err == nil && line.With("C=2") != want {
			t.Errorf("%q: got %q, %v", text, line.With("C=2"), err)
		}
	}
}
