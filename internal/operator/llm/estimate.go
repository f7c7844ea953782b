package llm

import "cerebrum/internal/model"

// About how many tokens a reply takes, without thinking.
const (
	tokensPerMutant = 120
	tokensPerRisks  = 300
)

// Estimate adds to a total what Risks on the files and Propose on the targets would take.
func (o *Operator) Estimate(total *model.Usage, files []string, targets []Target) error {
	for _, file := range files {
		request, err := o.riskRequest(file)
		if err != nil {
			return err
		}
		o.Client.Estimate(total, request, tokensPerRisks)
	}
	batches, _ := o.deal(targets)
	for _, b := range batches {
		request, err := o.request(b)
		if err != nil {
			return err
		}
		o.Client.Estimate(total, request, int64(tokensPerMutant*len(b.targets)*o.perTarget()))
		b.file = nil
	}
	return nil
}
