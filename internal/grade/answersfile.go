package grade

import (
	"bytes"
	"encoding/json"
	"fmt"

	"cerebrum/internal/textfile"
)

const largestAnswersFile = 256 << 20

// ReadAnswers reads JSON Lines in which each object names its "case". The rest of the object is an
// answer in one of the formats, or "output" holds what the reviewer wrote. It returns that by case.
func ReadAnswers(path string) (map[string][]byte, error) {
	data, err := textfile.Read(path, largestAnswersFile)
	if err != nil {
		return nil, err
	}
	outputs, number := map[string][]byte{}, 0
	for line := range bytes.Lines(data) {
		if number++; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var entry struct {
			Case   string
			Output *string
		}
		switch err := json.Unmarshal(line, &entry); {
		case err != nil || entry.Case == "":
			return nil, fmt.Errorf(`%s:%d: each line is one object, such as {"case": "case-0a1b2c3d4e", "has_bug": true}`, path, number)
		case outputs[entry.Case] != nil:
			return nil, fmt.Errorf("%s:%d: %.40q is answered twice", path, number, entry.Case)
		case entry.Output != nil:
			line = append([]byte{}, *entry.Output...)
		}
		outputs[entry.Case] = line
	}
	if len(outputs) == 0 {
		return nil, fmt.Errorf("%s holds no answer", path)
	}
	return outputs, nil
}
