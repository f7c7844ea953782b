// Pack wraps this platform's program in a wheel and in npm packages, which download and run nothing when they are installed.
//
//	go run ./tools/pack -version v1.2.3 -o dist PROGRAM
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
)

const (
	// name is that of the packages. On PyPI, "cerebrum" is another project's.
	name    = "cerebrum-mutation"
	summary = "Plants small bugs in your code, and shows which ones your tests miss"
)

// platform is as pip and npm name it.
type platform struct {
	os, cpu string
	wheels  []string
}

// platforms are by Go's names. The program for Linux is static.
var platforms = map[string]platform{
	"linux/amd64":   {"linux", "x64", []string{"manylinux_2_5_x86_64", "manylinux1_x86_64", "musllinux_1_1_x86_64"}},
	"linux/arm64":   {"linux", "arm64", []string{"manylinux_2_17_aarch64", "manylinux2014_aarch64", "musllinux_1_1_aarch64"}},
	"darwin/amd64":  {"darwin", "x64", []string{"macosx_13_0_x86_64"}},
	"darwin/arm64":  {"darwin", "arm64", []string{"macosx_13_0_arm64"}},
	"windows/amd64": {"win32", "x64", []string{"win_amd64"}},
}

// file is one of a package.
type file struct {
	name       string
	content    []byte
	executable bool
}

// release is what each package is made of.
type release struct {
	platform         platform
	version          string
	program, licence file
}

var numbered = regexp.MustCompile(`^v?(\d+\.\d+\.\d+)$`)

func main() {
	version, dir := flag.String("version", "", "the release's tag; any but vX.Y.Z gives 0.0.0"), flag.String("o", ".", "where the packages go")
	licence := flag.String("license", "LICENSE", "the file of the licence")
	flag.Parse()
	here, known := platforms[runtime.GOOS+"/"+runtime.GOARCH]
	if !known || flag.NArg() != 1 {
		log.Fatal("name the program, on a platform for which there are packages")
	}
	r := release{platform: here, version: "0.0.0", program: file{name: filepath.Base(flag.Arg(0)), executable: true}, licence: file{name: "LICENSE"}}
	if m := numbered.FindStringSubmatch(*version); m != nil {
		r.version = m[1]
	}
	var unread, unlicensed error
	r.program.content, unread = os.ReadFile(flag.Arg(0))
	r.licence.content, unlicensed = os.ReadFile(*licence)
	if err := errors.Join(unread, unlicensed); err != nil {
		log.Fatal(err)
	}
	for _, pack := range []func(release) (file, error){wheel, npmProgram, npmLauncher} {
		packed, err := pack(r)
		if err == nil {
			err = os.WriteFile(filepath.Join(*dir, packed.name), packed.content, 0o644)
		}
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(filepath.Join(*dir, packed.name))
	}
}

func (f file) mode() os.FileMode {
	if f.executable {
		return 0o755
	}
	return 0o644
}
