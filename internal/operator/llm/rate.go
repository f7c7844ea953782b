package llm

import (
	"cmp"
	"context"
	"slices"

	"cerebrum/internal/model"
	"cerebrum/internal/mutant"
	"cerebrum/internal/prompt"
)

const (
	// riskShare is how many times the usual amount of source the one call on a file may show.
	riskShare = 2
	// ratedAtOnce is how many mutants one call rates.
	ratedAtOnce = 20
)

// riskWeights say how much likelier a line is to be picked than one that is not rated.
var riskWeights = map[mutant.Severity]float64{mutant.Medium: 3, mutant.High: 9, mutant.Critical: 27}

// riskRequest depends on the file alone, and not on the seed or on coverage, so its reply is
// cached by content.
func (o *Operator) riskRequest(file string) (model.Request, error) {
	f, err := o.Open(file)
	if err != nil {
		return model.Request{}, err
	}
	return prompts.Render("risk", about{file, prompt.List(f.Src).Head(riskShare * o.Client.SourceBytes()), o.Focus})
}

// Risks gives, for each file, the weights of the lines that the model rates risky. A file whose
// call fails has none, and failure is the first such error.
func (o *Operator) Risks(ctx context.Context, files []string) (weights map[string]map[int]float64, failure error) {
	weights = map[string]map[int]float64{}
	calls := make([]*model.Call, len(files))
	for i, file := range files {
		request, err := o.riskRequest(file)
		if failure = cmp.Or(failure, err); err == nil {
			calls[i] = o.Client.Start(ctx, request)
		}
	}
	for i, call := range calls {
		var r struct {
			Lines []struct {
				Line int
				Risk any
			}
		}
		if call == nil {
			continue
		} else if err := call.Wait(&r); err != nil {
			failure = cmp.Or(failure, err)
			continue
		}
		weights[files[i]] = map[int]float64{}
		for _, rated := range r.Lines {
			weights[files[i]][rated.Line] = riskWeights[prompt.Label(rated.Risk, mutant.Severities())]
		}
	}
	return weights, failure
}

// Rate gives the severity of mutants, by id. Those of a call that fails are left out, and failure is
// the first such error.
func (o *Operator) Rate(ctx context.Context, mutants []mutant.Proposal) (severities map[string]mutant.Severity, failure error) {
	var groups [][]mutant.Proposal
	for _, m := range slices.SortedFunc(slices.Values(mutants), func(a, b mutant.Proposal) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.ID, b.ID))
	}) {
		if n := len(groups); n == 0 || groups[n-1][0].File != m.File || len(groups[n-1]) == ratedAtOnce {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], m)
	}
	calls := make([]*model.Call, len(groups))
	for i, group := range groups {
		request, err := o.rateRequest(group)
		if failure = cmp.Or(failure, err); err == nil {
			calls[i] = o.Client.Start(ctx, request)
		}
	}
	severities = map[string]mutant.Severity{}
	for i, call := range calls {
		var r struct {
			Ratings []struct {
				Bug      int
				Severity any
			}
		}
		if call != nil {
			failure = cmp.Or(failure, call.Wait(&r))
		}
		for _, rating := range r.Ratings {
			if severity := prompt.Label(rating.Severity, mutant.Severities()); severity != "" && rating.Bug >= 1 && rating.Bug <= len(groups[i]) {
				severities[groups[i][rating.Bug-1].ID] = severity
			}
		}
	}
	return severities, failure
}

func (o *Operator) rateRequest(group []mutant.Proposal) (model.Request, error) {
	f, err := o.Open(group[0].File)
	if err != nil {
		return model.Request{}, err
	}
	type bug struct {
		Number int
		Edit   string
	}
	var bugs []bug
	var lines []int
	for i, m := range group {
		bugs, lines = append(bugs, bug{i + 1, showEdit(m.Mutant().Edit)}), append(lines, m.Line)
	}
	request, err := prompts.Render("rate", struct {
		about
		Bugs []bug
	}{about{group[0].File, prompt.Excerpt(f, o.Client.SourceBytes(), lines...), o.Focus}, bugs})
	request.MostItems = len(bugs)
	return request, err
}
