package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
)

// wheel has the program as a script, which pip puts on the environment's path.
func wheel(r release) (file, error) {
	stem := strings.ReplaceAll(name, "-", "_") + "-" + r.version
	info, tags := stem+".dist-info/", ""
	for _, tag := range r.platform.wheels {
		tags += "Tag: py3-none-" + tag + "\n"
	}
	files := []file{
		{stem + ".data/scripts/" + r.program.name, r.program.content, true},
		{info + "METADATA", fmt.Appendf(nil, "Metadata-Version: 2.1\nName: %s\nVersion: %s\nSummary: %s\nLicense: Apache-2.0\n", name, r.version, summary), false},
		{info + "WHEEL", []byte("Wheel-Version: 1.0\nGenerator: cerebrum\nRoot-Is-Purelib: false\n" + tags), false},
		{info + r.licence.name, r.licence.content, false},
	}
	record := ""
	for _, f := range files {
		sum := sha256.Sum256(f.content)
		record += fmt.Sprintf("%s,sha256=%s,%d\n", f.name, base64.RawURLEncoding.EncodeToString(sum[:]), len(f.content))
	}
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, f := range append(files, file{info + "RECORD", []byte(record + info + "RECORD,,\n"), false}) {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate}
		header.SetMode(f.mode())
		w, err := archive.CreateHeader(header)
		if err == nil {
			_, err = w.Write(f.content)
		}
		if err != nil {
			return file{}, err
		}
	}
	err := archive.Close()
	return file{name: stem + "-py3-none-" + strings.Join(r.platform.wheels, ".") + ".whl", content: out.Bytes()}, err
}
