package testedit

import (
	"fmt"
	"strings"
	"testing"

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

func TestATakenNameIsNumbered(t *testing.T) {
	f := syntax.Parse("test_a.py", []byte("def test_a():\n    assert 1\n\n\ndef test_a_2():\n    assert 2\n"))
	const repeated = "def test_a_2():\n    assert 2\n\n"
	if got := withFreshNames(f, repeated+"def test_a():\n    assert 3", func(name string) bool { return mentions(f, name) }); got != repeated+"def test_a_3():\n    assert 3" {
		t.Errorf("got %q", got)
	}
}

func TestJoin(t *testing.T) {
	const class = "import a\n\n\nclass Mixin:\n    def test_a(self):\n        §pass\n\n    def test_b(self):\n        pass\n"
	const table = "package a\n\nvar rows = []row{\n\t§{1, 2},\n}\n"
	for name, tc := range map[string]struct{ file, old, code, want string }{
		"a class": {"test_a.py", class, "import os\n\n    def test_c(self):\n        os.getpid()",
			"import a\nimport os\n\n\nclass Mixin:\n    def test_a(self):\n        pass\n\n    def test_c(self):\n        os.getpid()\n\n    def test_b("},
		"a string of several lines":  {"test_a.py", class, "def test_c(self):\n    assert '''a\nb'''", "        assert '''a\nb'''\n"},
		"a name that it may inherit": {"test_a.py", class, "def test_inherited(self):\n    pass", "    def test_inherited_2(self):"},
		"a hook stays out of it":     {"test_a.py", class, "def setUp(self):\n    pass", "        pass\n\n\ndef setUp(self):"},
		"a describe": {"a.test.js", "describe('a', () => {\n  §it('b', f);\n});\n", "it('c', () => {\n  g();\n});",
			"describe('a', () => {\n  it('b', f);\n\n  it('c', () => {\n    g();\n  });\n});\n"},
		"a hook in a describe":   {"a.test.js", "describe('a', () => {\n  §it('b', f);\n});\n", "  beforeEach(f);", "change how other tests run"},
		"a table":                {"a_test.go", table, "{3,4}", "\t{1, 2},\n\t{3, 4},\n}\n"},
		"a test beside a table":  {"a_test.go", table, "func TestA(t *testing.T) {}", "}\n\nfunc TestA("},
		"out of a table":         {"a_test.go", table, "{3, 4},\n}\nvar more = []row{\n{5, 6},", "neither whole rows"},
		"a row without a comma":  {"test_a.py", "ROWS = [\n    §(1, 2)\n]\n", "(3, 4),", "ROWS = [\n    (3, 4),\n    (1, 2)\n]\n"},
		"a row of a parametrize": {"test_a.py", "@mark.parametrize('n', [\r\n    §1,\r\n])\r\ndef test_a(n): pass\r\n", "2,", "    1,\r\n    2,\r\n])"},
	} {
		old := []byte(strings.Replace(tc.old, "§", "", 1))
		got, _, err := Add(tc.file, old, Draft{tc.code, strings.Index(tc.old, "§"), func(name string) bool { return name == "test_inherited" }})
		if !strings.Contains(string(got), tc.want) && (err == nil || !strings.Contains(err.Error(), tc.want)) {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, tc.want)
		}
	}
}

func TestChanged(t *testing.T) {
	const old = "ROWS = [1]\ndef test_a():\n    pass\ndef test_b():\n    pass\n"
	for after, want := range map[string]string{
		"import os\n" + old + "def test_c():\n    pass\n":      "[test_c] false",
		strings.Replace(old, "pass", "assert 1", 1):            "[test_a] false",
		strings.Replace(old, "[1]", "[1, 2]", 1):               "[] true",
		strings.ReplaceAll(old, "pass\n", "pass # Later.\r\n"): "[] false",
	} {
		if got := fmt.Sprint(Changed("test_a.py", []byte(old), []byte(after))); got != want {
			t.Errorf("%q: got %s, want %s", after, got, want)
		}
	}
}
