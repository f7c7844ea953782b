package scorecard

import (
	"fmt"
	"strconv"
	"strings"

	"cerebrum/internal/grade"
	"cerebrum/internal/words"
)

// The plot's square, in the units of its picture.
const (
	plotLeft = 52
	plotTop  = 14
	plotSize = 300
)

// dot is a reviewer in the plot, with the ends of its two intervals.
type dot struct {
	Mark, Name                     string
	X, Y, Left, Right, Top, Bottom float64
}

type heatCell struct {
	Text string
	// Heat runs from 0 to 4, and is how far the share is from what it should be.
	Heat int
}

// Page is what the HTML page shows.
type Page struct {
	Grade
	Makeup, Differences []string
	Rates               [][]string
	Heading             []string
	Heat                [][]heatCell
	Dots, Unskilled     []dot
	Ticks               []dot
}

func (g Grade) plotted(mark string, s grade.Score) []dot {
	if s.Detection == nil || s.FalsePositives == nil {
		return nil
	}
	x := func(share float64) float64 { return plotLeft + plotSize*share }
	y := func(share float64) float64 { return plotTop + plotSize*(1-share) }
	return []dot{{
		mark, g.Short(s.Name), x(*s.FalsePositives), y(*s.Detection),
		x(s.FalsePositiveInterval[0]), x(s.FalsePositiveInterval[1]), y(s.DetectionInterval[1]), y(s.DetectionInterval[0]),
	}}
}

// Page lays the grade out.
func (g Grade) Page() Page {
	p := Page{Grade: g, Makeup: g.Makeup(), Differences: g.Differences(), Rates: g.Rates()}
	for i, s := range g.Reviewers {
		mark := strconv.Itoa(i + 1)
		p.Rates[i+1][0] = mark + ". " + p.Rates[i+1][0]
		p.Dots = append(p.Dots, g.plotted(mark, s)...)
	}
	for _, s := range g.References {
		p.Unskilled = append(p.Unskilled, g.plotted("", s)...)
	}
	for share := 0; share <= 100; share += 25 {
		p.Ticks = append(p.Ticks, dot{Name: fmt.Sprint(share, "%"), X: float64(plotLeft + plotSize*share/100), Y: float64(plotTop + plotSize*(100-share)/100)})
	}
	for n, row := range g.Breakdown() {
		if n == 0 {
			p.Heading = row
			continue
		}
		cells := []heatCell{{Text: row[0]}, {Text: row[1]}}
		for _, text := range row[2:] {
			wrong, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
			if err == nil && !strings.HasPrefix(row[0], "control: ") {
				wrong = 100 - wrong
			}
			cells = append(cells, heatCell{text, int(wrong+15) / 25})
		}
		p.Heat = append(p.Heat, cells)
	}
	return p
}

// DiffLine has the class by which the page colours it.
type DiffLine struct{ Class, Text string }

// DiffLines gives a diff with its files' names, and without its other heads.
func DiffLines(diff string) (lines []DiffLine) {
	all := strings.Split(strings.TrimRight(words.Plain(diff), "\n"), "\n")
	for i := 0; i < len(all) && diff != ""; i++ {
		switch line := all[i]; {
		case strings.HasPrefix(line, "--- ") && i+2 < len(all) && strings.HasPrefix(all[i+1], "+++ ") && strings.HasPrefix(all[i+2], "@@"):
			name := strings.TrimPrefix(all[i+1], "+++ b/")
			if all[i+1] == "+++ /dev/null" {
				name = strings.TrimPrefix(line, "--- a/")
			}
			lines, i = append(lines, DiffLine{"file", name}), i+2
		case strings.HasPrefix(line, "@@"):
			lines = append(lines, DiffLine{"muted", "…"})
		default:
			lines = append(lines, DiffLine{map[string]string{"-": "del", "+": "add"}[line[:min(1, len(line))]], line})
		}
	}
	return lines
}
