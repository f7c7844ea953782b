package java

import (
	"os"
	"os/user"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"cerebrum/internal/preset"
	"cerebrum/internal/proc"
)

// adaptSandbox is needed since Java heeds neither TMPDIR nor HOME.
func adaptSandbox(s *preset.Setup) {
	s.Sandbox.Env = append(s.Sandbox.Env, func(env proc.Env) {
		env["JAVA_TOOL_OPTIONS"] = `"-Djava.io.tmpdir=` + env["TMPDIR"] + `" ` + env["JAVA_TOOL_OPTIONS"]
	})
	if attachesToItself(s.Dir) {
		// A JVM takes an agent through these, whatever its settings are.
		s.Sandbox.Stems = []string{"/tmp/.java_pid", "/tmp/.attach_pid"}
	}
	if account, err := user.Current(); err == nil && s.Mentions("mvn") {
		options := s.Module.Test + " " + os.Getenv("MAVEN_OPTS") + " " + os.Getenv("MAVEN_ARGS") + " " + s.Dir.Text(".mvn/maven.config")
		s.Sandbox.Caches = append(s.Sandbox.Caches, mavenRepository(account.HomeDir, options))
	}
}

var selfAttaching = regexp.MustCompile(`(?i)mockito|mockk|jmockit|byte-buddy-agent|spring-boot-starter-\S*test`)

func attachesToItself(d preset.Dir) bool {
	return slices.ContainsFunc(d.Files(".xml", ".gradle", ".kts", ".toml"), func(name string) bool {
		return (path.Ext(name) != ".xml" || path.Base(name) == "pom.xml") && selfAttaching.MatchString(d.Text(name))
	})
}

var localRepository = regexp.MustCompile(`(?:-Dmaven\.repo\.local=|<localRepository>)(/[^\s<"']*)`)

// mavenRepository is where Maven keeps what it downloads.
func mavenRepository(home, options string) string {
	settings, _ := os.ReadFile(filepath.Join(home, ".m2", "settings.xml")) // Most have none.
	if m := localRepository.FindStringSubmatch(options + string(settings)); m != nil {
		return m[1]
	}
	return filepath.Join(home, ".m2", "repository")
}
