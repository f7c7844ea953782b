package java

import (
	"cmp"
	"context"
	_ "embed"
	"os"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"cerebrum/internal/config"
	"cerebrum/internal/preset"
)

var ecosystem = preset.Ecosystem{
	Names: []string{"kotlin"}, Extensions: []string{".java", ".kt"}, Family: []string{".java", ".kt"},
	Writes: map[string][]preset.Cache{
		"mvn": {{Variable: "MAVEN_USER_HOME", Usual: "~/.m2", Parts: []string{"repository/", "wrapper/"}}}, "gradle": {{Variable: "GRADLE_USER_HOME", Usual: "~/.gradle"}},
	},
	Unneeded:   []string{"/hsperfdata_"},
	Companions: []string{".kt", ".scala", ".groovy", ".clj"},
	Markers:    markers, Locks: []string{"gradle.lockfile", "*.versions.toml"},
	Member: inJavaBuild, Detect: detect, Adapt: adapt, Versions: "java -version",
	Tests:    []string{`[a-z0-9](Tests?|TestCase|IT)\.\w+$`},
	TestData: []string{`(^|/)src/(it|testFixtures|\w+Test|test[A-Z]\w*)/(java|kotlin|groovy|scala|resources)/`},
	Shipped:  []string{`(^|/)src/(main|\w+Main)/(java|kotlin|scala|groovy)/`},
	Aside:    []string{`^(target|buildSrc|build-logic)/`, `(^|/)src/jmh/`}, Untracked: []string{".gradle"},
	CompileFailures: []string{
		`^\[ERROR\] COMPILATION ERROR`, `^\[ERROR\] Failed to execute goal org\.jetbrains\.kotlin:kotlin-maven-plugin:`,
		`^Execution failed for task '\S*:(compile|kapt|ksp)\w*'`, `^e: .*FILE:\d+:\d+ `,
	},
	// Surefire and Gradle.
	FailedTests: []string{`^(?:\[ERROR\] )?([\w.$]+(?:[(\[{].*[)\]}])?)(?: --)? +Time elapsed: .*<<< (?:FAILURE|ERROR)!`, `^(\w.* > .+) FAILED$`},
}

var (
	gradleBuilds   = []string{"build.gradle", "build.gradle.kts"}
	gradleSettings = []string{"settings.gradle", "settings.gradle.kts"}
	markers        = slices.Concat([]string{"pom.xml"}, gradleBuilds, gradleSettings)
	usualSource    = regexp.MustCompile(`^((?:[^/]+/)*?)(src/main/(?:java|kotlin))/`)
	// javaAside matches the builds inside a build that hold its own logic or its tests' fixtures.
	javaAside = regexp.MustCompile(`(^|/)(buildSrc|build-logic|src/(it|test|main))(/|$)`)
)

// reactor lists the directories of a Maven project and of all its modules.
func reactor(root preset.Dir) []string {
	dirs := []string{root.Path}
	for i := 0; i < len(dirs); i++ {
		modules, _ := preset.XMLTexts(root.At(dirs[i]).Text("pom.xml"), "module", "subproject")
		for _, name := range modules {
			if dir := path.Join(dirs[i], strings.TrimSuffix(name, "/pom.xml")); !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

func inJavaBuild(d preset.Dir) bool {
	return slices.ContainsFunc(d.Upward()[1:], func(above preset.Dir) bool {
		rel, _ := preset.Below(above.Path, d.Path)
		return above.Has(markers...) && javaAside.MatchString(rel) ||
			above.Has(gradleSettings...) && d.Has(gradleBuilds...) && !d.Has(gradleSettings...) ||
			d.Has("pom.xml") && slices.Contains(reactor(above), d.Path)
	})
}

var (
	// multiplatformSource matches Kotlin Multiplatform's source sets, which no task named `test` tests.
	multiplatformSource = regexp.MustCompile(`(^|/)src/\w+Main/.*\.kt$`)
	jvmStartsProcess    = regexp.MustCompile(`\bProcessBuilder\(|\bgetRuntime\(\)\s*\.exec\(`)
	namesJava           = regexp.MustCompile(`"(java(\.home|\.class\.path)?|-jar|-cp|-classpath)"|/bin/java\b|"java -`)
)

func detect(_ context.Context, d preset.Dir) (preset.Module, bool) {
	if !d.Has(markers...) || inJavaBuild(d) {
		return preset.Module{}, false
	}
	tests := preset.TestsAmong(d.Files(".java", ".kt", ".groovy"), mavenTests(d))
	if len(tests) == 0 {
		return preset.Module{}, false
	}
	sources := slices.DeleteFunc(preset.OwnCode(d.Files(".java", ".kt")), func(name string) bool {
		return slices.Contains(tests, name) || multiplatformSource.MatchString(name)
	})
	kotlin := slices.ContainsFunc(sources, func(name string) bool { return path.Ext(name) == ".kt" })
	m, builds := gradleModule(d, kotlin), func(string) bool { return true }
	if d.Has("pom.xml") && (d.Has("mvnw") || !d.Has("gradlew")) {
		modules := reactor(d)
		m, builds = mavenProject(d, kotlin), func(dir string) bool { return slices.Contains(modules, path.Join(d.Path, dir)) }
	}
	m.Language = "java"
	if kotlin {
		m.Language = "kotlin"
	}
	for _, name := range sources {
		usual := usualSource.FindStringSubmatch(name)
		if usual == nil {
			continue
		}
		dir := path.Clean(usual[1])
		glob := path.Join(preset.EscapeGlob(dir), usual[2], "**/*"+path.Ext(name))
		if !slices.Contains(m.Source, glob) && !javaAside.MatchString(dir) && builds(dir) {
			m.Source = append(m.Source, glob)
		}
	}
	if m.Source == nil {
		m.Source = preset.SourceGlobs(sources)
		m.ExcludeMatching(d, "**/test/**/*.java", "**/test/**/*.kt")
	}
	m.ForgoCoverage(d, tests, "JaCoCo", jvmStartsProcess, namesJava)
	return m, true
}

// wrapper is the command for the project's own launcher of a tool, or else for the tool.
func wrapper(d preset.Dir, launcher, tool string) string {
	info, err := os.Stat(d.Abs(launcher))
	switch {
	case err != nil:
		return tool
	case runtime.GOOS == "windows":
		return launcher
	case info.Mode()&0o100 == 0:
		return "sh " + launcher
	}
	return "./" + launcher
}

// mavenSkips switch off the plugins that judge or rewrite the source. A parent POM can bring in
// any of them unseen, so all are named.
var mavenSkips = []string{
	"checkstyle.skip", "pmd.skip", "cpd.skip", "spotbugs.skip", "spotless.check.skip", "spotless.apply.skip", "fmt.skip",
	"formatter.skip", "impsort.skip", "spring-javaformat.skip", "license.skip", "rat.skip", "ktlint.skip", "detekt.skip",
}

func mavenProject(d preset.Dir, kotlin bool) preset.Module {
	const jacoco = " org.jacoco:jacoco-maven-plugin:"
	mvn := wrapper(d, "mvnw", "mvn") + " -B -q"
	// The modules share one data file, so that a module's tests count for the modules that it calls.
	data := preset.Variable(preset.ScratchVariable, "/"+preset.CoverageFile+".exec")
	m := preset.Module{Module: config.Module{
		Build: mvn + " -Djacoco.skip test-compile",
		Test:  mvn + " -Djacoco.skip test",
		Coverage: mvn + " -Djacoco.haltOnFailure=false -Djacoco.destFile=" + data + jacoco + "prepare-agent test && " + preset.RequireFile(data) +
			" && " + mvn + " -Djacoco.formats=XML -Djacoco.dataFile=" + data + jacoco + "report",
		CoveragePath: "**/target/**/jacoco.xml",
		Env: map[string]string{"MAVEN_OPTS": "-XX:TieredStopAtLevel=1 ${MAVEN_OPTS} -Dmaven.build.cache.enabled=false " +
			"-Dmaven.test.failure.ignore=false -D" + strings.Join(mavenSkips, "=true -D") + "=true"},
	}}
	if kotlin {
		// Kotlin's plugin compiles all again at each start of Maven, and its output names a failed compile.
		m.Build = ""
		m.Env["MAVEN_OPTS"] += " -Dkotlin.compiler.daemon=false"
	}
	return m
}

//go:embed helpers/cerebrum.gradle
var gradleHelper string

const gradleHelperName = "cerebrum.gradle"

// ownDaemon keeps a worker from the user's daemons, and from those of other workers.
var ownDaemon = "--daemon -Dorg.gradle.daemon.registry.base=" + preset.Variable(preset.ScratchVariable, "/daemons")

func gradleModule(d preset.Dir, kotlin bool) preset.Module {
	gradle := wrapper(d, "gradlew", "gradle") + " " + ownDaemon + " -Dorg.gradle.vfs.watch=false --no-build-cache -Dorg.gradle.configuration-cache=false" +
		" --console=plain -I " + preset.Variable(preset.ScratchVariable, "/"+gradleHelperName)
	if kotlin {
		// Workers would share Kotlin's daemon, and it ends with the command that happened to start it.
		gradle += " -Pkotlin.compiler.execution.strategy=in-process"
	}
	return preset.Module{Module: config.Module{
		// A second start of Gradle would double a mutant's time, and its output names a failed compile.
		Test:     gradle + " test",
		Coverage: gradle + " cerebrumCoverage", CoveragePath: "**/build/" + preset.CoverageFile + ".xml",
	}}
}

func adapt(_ context.Context, s *preset.Setup, own bool) {
	if s.Mentions(gradleHelperName) {
		s.Provide(gradleHelperName, gradleHelper)
	}
	if !own {
		return
	}
	adaptSandbox(s)
	s.TestsBuild = compilesAgain(s.Module.Build, s.Module.Test)
	if gradle, ends := strings.CutSuffix(s.Module.Test, " test"); ends && strings.Contains(gradle, ownDaemon) && runtime.GOOS != "windows" {
		s.Daemon = gradle + " help"
	}
	s.AddTests(s.Dir, mavenTests(s.Dir))
	for _, d := range s.Dir.Upward() {
		s.KeepIgnored(d, ".mvn/wrapper/maven-wrapper.jar", "gradle/wrapper/gradle-wrapper.jar", "gradle.properties", "local.properties")
	}
}

var mavenCompile = regexp.MustCompile(`^((?:sh )?\S*mvnw?(?:\.cmd)? (?:[^;&|]* )?)(?:test-)?compile$`)

// compilesAgain reports a test command that is a build by Maven, taken on to a later phase.
func compilesAgain(build, test string) bool {
	m := mavenCompile.FindStringSubmatch(build)
	return m != nil && test == m[1]+"test"
}

var mavenBase = strings.NewReplacer("${project.basedir}/", "", "${basedir}/", "")

// mavenTests lists the files in the test directories that the POMs below d name, or inherit from d's.
func mavenTests(d preset.Dir) []string {
	var globs []string
	for _, dir := range reactor(d) {
		var pom struct {
			Source string `xml:"build>sourceDirectory"`
			Tests  string `xml:"build>testSourceDirectory"`
		}
		preset.ReadXML(d.Text("pom.xml"), &pom)
		preset.ReadXML(d.At(dir).Text("pom.xml"), &pom)
		tests := path.Clean(mavenBase.Replace(strings.TrimSpace(pom.Tests)))
		source := path.Clean(mavenBase.Replace(cmp.Or(strings.TrimSpace(pom.Source), "src/main/java")))
		// Where the source lies among the tests, only their names tell them apart.
		_, mixed := preset.Below(tests, source+"/")
		if rel, inside := preset.Below(d.Path, path.Join(dir, tests)); inside && !mixed {
			globs = append(globs, preset.EscapeGlob(rel)+"/**")
		}
	}
	return d.Matching(globs)
}
