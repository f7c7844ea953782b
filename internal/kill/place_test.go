package kill

import (
	"strings"
	"testing"

	"cerebrum/internal/mutant"
	"cerebrum/internal/syntax"
)

func TestExtend(t *testing.T) {
	for name, tc := range map[string]struct{ file, old, code, want string }{
		"go, a whole file given": {
			"a_test.go", "package a\n\nimport (\n\t\"fmt\"\n\t\"testing\"\n)\n\nfunc TestA(t *testing.T) {}\n",
			"package a\nimport (\n\"testing\"\n\"os\"\n)\nfunc TestA(t *testing.T) {}\nfunc TestB(t *testing.T) {\nos.Getpid()\n}",
			"package a\n\nimport (\n\t\"fmt\"\n\t\"os\"\n\t\"testing\"\n)\n\nfunc TestA(t *testing.T) {}\n\nfunc TestB(t *testing.T) {\n\tos.Getpid()\n}\n",
		},
		"go, a single import": {
			"a_test.go", "package a\n\nimport \"testing\"\n", "import \"os\"\n\nvar _ = os.Args",
			"package a\n\nimport \"testing\"\nimport \"os\"\n\nvar _ = os.Args\n",
		},
		"python, before the main guard": {
			"test_a.py", "import a\n\n\ndef test_a():\n    pass\n\n\nif __name__ == '__main__':\n    main()\n", "import a\nimport os\n\ndef test_b():\n    pass",
			"import a\nimport os\n\n\ndef test_a():\n    pass\n\n\ndef test_b():\n    pass\n\n\nif __name__ == '__main__':\n    main()\n",
		},
		"python, a name that is taken": {"test_a.py", "def test_a():\n    assert 1\n", "def test_a():\n    pass", "replace the existing test_a"},
		"python, a patched module":     {"test_a.py", "import a\n", "a.limit = 3\ndef test_b():\n    pass", "change a for the other tests"},
		"javascript, CRLF and no last line end": {
			"a.test.js", "const a = require('a');\r\ntest('a', f);", "const a = require('a');\ntest('b', f);", "const a = require('a');\r\ntest('a', f);\r\n\r\ntest('b', f);\r\n",
		},
		"java, inside the class": {
			"ATest.java", "import x.Y;\n\nclass ATest {\n  void a() {}\n}\n", "import x.Z;\n@Test\nvoid b() {}",
			"import x.Y;\nimport x.Z;\n\nclass ATest {\n  void a() {}\n\n  @Test\n  void b() {}\n}\n",
		},
		"shell, before the exit": {"test.sh", "check 1\nexit $failed\n", "check 2", "check 1\n\ncheck 2\nexit $failed\n"},
	} {
		f := syntax.Parse(tc.file, []byte(tc.old))
		if got, err := extend(f, tc.code); string(got) != tc.want && (err == nil || !strings.Contains(err.Error(), tc.want)) {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, tc.want)
		}
	}
}

func TestDisguisesHoldTheOtherVersionInsideTheFunction(t *testing.T) {
	for file, src := range map[string]string{
		"a.py": "def f(n):\n    return g(\n        n >= 5)\n", "a.js": "function f(n) {\n  return `\n${n >= 5}`;\n}\n",
		"a.go": "package a\n\nfunc f(n int) bool {\n\treturn n >= 5\n}\n", "a.lua": "function f(n)\n  return n >= 5\nend\n",
	} {
		at := strings.Index(src, ">=")
		original, mutated := disguises(Survivor{mutant.Mutant{Edit: mutant.NewEdit([]byte(src), at, at+2, ">")}, syntax.Parse(file, []byte(src))})
		for text, order := range map[string][2]string{string(original): {"n > 5", "n >= 5"}, string(mutated): {"n >= 5", "n > 5"}} {
			if comment := strings.Index(text, order[0]); comment < strings.Index(text, "f(n") || comment > strings.Index(text, order[1]) {
				t.Errorf("%s: got %q", file, text)
			}
		}
	}
}

func TestATakenNameIsNumbered(t *testing.T) {
	f := syntax.Parse("test_a.py", []byte("def test_a():\n    assert 1\n\n\ndef test_a_2():\n    assert 2\n"))
	const repeated = "def test_a_2():\n    assert 2\n\n"
	if got := withFreshNames(f, repeated+"def test_a():\n    assert 3"); got != repeated+"def test_a_3():\n    assert 3" {
		t.Errorf("got %q", got)
	}
}
