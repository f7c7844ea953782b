package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/json"
	"errors"
)

//go:embed launcher.cjs
var launcher []byte

func (p platform) npmName() string { return name + "-" + p.os + "-" + p.cpu }

// npmProgram holds the program of one platform.
func npmProgram(r release) (file, error) {
	return npmPackage(r, r.platform.npmName(), map[string]any{"os": []string{r.platform.os}, "cpu": []string{r.platform.cpu}, "preferUnplugged": true}, r.program)
}

// npmLauncher starts that of the platform which it is on. Those are optional peers, which npm never fetches by itself: until
// we have published their names, anyone could.
func npmLauncher(r release) (file, error) {
	peers, optional := map[string]string{}, map[string]any{}
	for _, p := range platforms {
		peers[p.npmName()], optional[p.npmName()] = r.version, map[string]bool{"optional": true}
	}
	fields := map[string]any{"bin": map[string]string{"cerebrum": "launcher.cjs"}, "peerDependencies": peers, "peerDependenciesMeta": optional}
	return npmPackage(r, name, fields, file{"launcher.cjs", launcher, true})
}

func npmPackage(r release, named string, fields map[string]any, main file) (file, error) {
	fields["name"], fields["version"], fields["description"], fields["license"] = named, r.version, summary, "Apache-2.0"
	manifest, err := json.MarshalIndent(fields, "", "  ")
	var out bytes.Buffer
	packed := gzip.NewWriter(&out)
	archive := tar.NewWriter(packed)
	for _, f := range []file{{"package.json", manifest, false}, r.licence, main} {
		err = errors.Join(err, archive.WriteHeader(&tar.Header{Name: "package/" + f.name, Mode: int64(f.mode()), Size: int64(len(f.content))}))
		_, unwritten := archive.Write(f.content)
		err = errors.Join(err, unwritten)
	}
	err = errors.Join(err, archive.Close(), packed.Close())
	return file{name: named + "-" + r.version + ".tgz", content: out.Bytes()}, err
}
