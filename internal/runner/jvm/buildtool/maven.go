package buildtool

import (
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/magiconair/properties"

	"cerebrum/internal/proc"
	"cerebrum/internal/runner"
	"cerebrum/internal/shell"
)

var maven = dialect{
	takesValue: []string{"-f", "--file", "-s", "--settings", "-gs", "--global-settings", "-P", "--activate-profiles", "-pl", "--projects", "-T", "--threads", "-D", "--define"},
	runsTests:  func(goal string) bool { return goal == "test" },
	recording:  mavenRecording, read: readMaven, fetching: mavenFetching,
}

// standInForJDK makes home look like a JDK, whose java and javac keep their arguments and then start the real ones.
func standInForJDK(home, jdk string) error {
	script := filepath.Join(home, "record.sh")
	err := errors.Join(os.Chmod(script, 0o755), os.Mkdir(filepath.Join(home, "bin"), 0o755))
	for name, target := range map[string]string{"bin/java": script, "bin/javac": script, "jdk": jdk, "release": "jdk/release", "lib": "jdk/lib"} {
		err = errors.Join(err, os.Symlink(target, filepath.Join(home, name)))
	}
	return err
}

// mavenRecording is not quiet, since the output names each plugin and counts the tests.
func mavenRecording(t Tool, home string) []string {
	return slices.Concat(t.optionsWhere(func(option string) bool { return option != "-q" && option != "--quiet" }),
		[]string{"-B", quoted("-Djvm=", home, "bin/java"), "-Dmaven.compiler.fork=true", quoted("-Dmaven.compiler.executable=", home, "bin/javac")}, t.goals)
}

var (
	mavenStep  = regexp.MustCompile(`(?m)^\[INFO\] --- (\S+?):\S+:(\S+) \(.*\) @ (\S+) ---`)
	mavenCount = regexp.MustCompile(`(?m)^(?:\[\w+\] )?Tests run: (\d+), Failures: 0, Errors: 0, Skipped: (\d+)(, Flakes: \d+)?\r?$`)
	// harmlessPlugin matches those that neither change classes nor run them.
	harmlessPlugin = regexp.MustCompile(`^(maven-)?(resources|compiler|surefire|jacoco|enforcer|build-helper|bundle|bnd|dependency|jar|checkstyle|pmd|spotbugs|spotless|fmt|formatter|impsort|license|apache-rat|animal-sniffer|forbiddenapis)((-maven)?-plugin)?$`)
)

func readMaven(home, output string) (b Build, err error) {
	output = ansi.Strip(output)
	for _, m := range mavenCount.FindAllStringSubmatch(output, -1) {
		ran, _ := strconv.Atoi(m[1]) // Both have only digits.
		skipped, _ := strconv.Atoi(m[2])
		b.Passed += ran - skipped
	}
	compiled := map[string]bool{}
	for _, m := range mavenStep.FindAllStringSubmatch(output, -1) {
		plugin, goal, module := m[1], m[2], m[3]
		if strings.Contains(plugin, "toolchains") {
			return b, runner.Unfitf("it chooses its JDK through Maven's toolchains")
		} else if compiled[module] && !harmlessPlugin.MatchString(plugin) {
			b.Others = append(b.Others, plugin+":"+goal)
		}
		compiled[module] = compiled[module] || goal == "compile"
	}
	calls, _ := os.ReadFile(filepath.Join(home, "calls")) // It is missing if there were none.
	for dir := range strings.Lines(string(calls)) {
		if err := b.readCall(strings.TrimSuffix(dir, "\n")); err != nil {
			return b, runner.Unfitf("a call of Java by Maven cannot be read: %v", err)
		}
	}
	for i, s := range b.Suites {
		if slices.ContainsFunc(b.Suites[:i], func(other Suite) bool { return other.Name == s.Name }) {
			return b, runner.Unfitf("Surefire starts several JVMs for %s", filepath.Base(s.Dir))
		}
	}
	return b, nil
}

func readList(dir, name string) ([]string, error) {
	text, err := os.ReadFile(filepath.Join(dir, name))
	return strings.Split(strings.TrimSuffix(string(text), "\x00"), "\x00"), err
}

// readCall takes what record.sh has kept.
func (b *Build) readCall(dir string) error {
	words, err := readList(dir, "args")
	if err != nil {
		return err
	}
	cwd, program, args := words[0], words[1], words[2:]
	if text, err := os.ReadFile(filepath.Join(dir, "argfile")); err == nil {
		at := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "@") })
		args = slices.Replace(args, at, at+1, argFileWords(string(text))...)
	}
	if filepath.Base(program) == "javac" {
		if u := javacUnit(args); u.Sources != nil {
			b.Units = append(slices.DeleteFunc(b.Units, func(other Unit) bool { return other.Output == u.Output }), u)
		}
		return nil
	}
	s, err := surefireSuite(dir, args)
	if s.Dir, s.Java = cwd, program; s.Name != "" {
		b.Suites = append(b.Suites, s)
	}
	return err
}

var argFileWord = regexp.MustCompile(`"((?:[^"\\]|\\.)*)"|\S+`)

func argFileWords(text string) (words []string) {
	for _, m := range argFileWord.FindAllStringSubmatch(text, -1) {
		if m[0][0] == '"' {
			m[0] = strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(m[1])
		}
		words = append(words, m[0])
	}
	return words
}

func pathList(text string) []string {
	return slices.DeleteFunc(filepath.SplitList(text), func(entry string) bool { return entry == "" })
}

func javacUnit(args []string) Unit {
	u := Unit{Options: []string{}, ClassPath: []string{}}
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case strings.HasSuffix(arg, ".java"):
			u.Sources = append(u.Sources, arg)
		case strings.HasPrefix(arg, "-J"):
		case i+1 == len(args) || !slices.Contains([]string{"-d", "-classpath", "-sourcepath", "-s"}, arg):
			u.Options = append(u.Options, arg)
		default:
			if i++; arg == "-d" {
				u.Output = args[i]
			} else if arg == "-classpath" {
				u.ClassPath = pathList(args[i])
			}
		}
	}
	u.ClassPath = slices.DeleteFunc(u.ClassPath, func(entry string) bool { return entry == u.Output })
	return u
}

var (
	// bootsSurefire matches the first argument that is about Surefire's own class path or main class.
	bootsSurefire = regexp.MustCompile(`^(-jar|-classpath|-cp|--class-path|--module-path|org\.apache\.maven\.surefire\..*)$`)
	providers     = map[string]string{"JUnitPlatformProvider": Platform, "JUnit4Provider": JUnit4, "JUnitCoreProvider": JUnit4, "TestNGProvider": TestNG}
)

// surefireSuite has no name if the call was not Surefire's. That ends in the names of its settings and of its system properties.
func surefireSuite(dir string, args []string) (s Suite, err error) {
	var files []*properties.Properties
	for _, arg := range args {
		if text, err := os.ReadFile(filepath.Join(dir, "files", filepath.Base(arg))); err == nil && strings.HasSuffix(arg, "tmp") {
			p, err := (&properties.Loader{Encoding: properties.ISO_8859_1, DisableExpansion: true}).LoadBytes(text)
			if err != nil {
				return s, err
			}
			files = append(files, p)
		}
	}
	if files == nil {
		return s, nil
	}
	settings := files[0].Map()
	provider := settings["providerConfiguration"]
	s = Suite{
		Name: settings["testClassesDirectory"], Framework: providers[provider[strings.LastIndexByte(provider, '.')+1:]], Env: proc.Env{},
		Options: slices.Clone(args[:max(0, slices.IndexFunc(args, bootsSurefire.MatchString))]), Classes: numbered(settings, "tc."),
		ClassPath:    slices.Concat(numbered(settings, "classPathUrl."), slices.DeleteFunc(numbered(settings, "surefireClassPathUrl."), isSurefireJar)),
		IncludedTags: commaList(settings["groups"]), ExcludedTags: commaList(settings["excludegroups"]),
	}
	if settings["enableAssertions"] == "true" {
		s.Options = append(s.Options, "-ea")
	}
	if len(files) > 1 {
		s.Properties = files[1].Map()
	}
	if at := slices.Index(args, "--module-path"); at >= 0 {
		s.ClassPath = slices.Insert(s.ClassPath, min(1, len(s.ClassPath)), pathList(args[at+1])...)
	}
	parameters, err := properties.LoadString(settings["configurationParameters"])
	if err != nil {
		return s, err
	}
	switch s.Parameters = parameters.Map(); {
	case s.Framework == "":
		s.Unfit = "Surefire runs them with " + provider
	case settings["testSuiteXmlFiles0"] != "":
		s.Unfit = "an XML file of TestNG's says which run"
	case s.Classes == nil:
		s.Unfit = "Surefire shares them out among several JVMs"
	}
	variables, err := readList(dir, "env")
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		s.Env[name] = value
	}
	return s, err
}

func isSurefireJar(jar string) bool { return strings.Contains(jar, "/org/apache/maven/surefire/") }

func numbered(settings map[string]string, prefix string) (values []string) {
	for settings[prefix+strconv.Itoa(len(values))] != "" {
		values = append(values, settings[prefix+strconv.Itoa(len(values))])
	}
	return values
}

func commaList(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return c == ',' })
}

// aboutRepositories matches the options that a project of Cerebrum's own needs too.
var aboutRepositories = regexp.MustCompile(`^["']?(-(s|gs|o)$|--(settings|global-settings|offline)|-Dmaven\.(repo|wagon|resolver))`)

func mavenFetching(t Tool, home string, artifacts []string, into string) ([]string, error) {
	var dependencies strings.Builder
	for _, artifact := range artifacts {
		dependencies.WriteString("<dependency>")
		for i, tag := range []string{"groupId", "artifactId", "version"} {
			_ = xml.NewEncoder(&dependencies).EncodeElement(strings.Split(artifact, ":")[i], xml.StartElement{Name: xml.Name{Local: tag}}) // It is text.
		}
		dependencies.WriteString("</dependency>")
	}
	pom := fmt.Sprintf("<project><modelVersion>4.0.0</modelVersion><groupId>cerebrum</groupId><artifactId>libraries</artifactId><version>1</version>"+
		"<packaging>pom</packaging><dependencies>%s</dependencies></project>", &dependencies)
	return append(t.optionsWhere(aboutRepositories.MatchString), "-B", "-q", "-f", quoted("", home, "pom.xml"), "dependency:copy-dependencies",
		"-DexcludeTransitive", shell.Quote("-DoutputDirectory="+into)), os.WriteFile(filepath.Join(home, "pom.xml"), []byte(pom), 0o644)
}
