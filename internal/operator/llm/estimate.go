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

// EstimateHunt adds to a total what Hunt on some leads would take, and Concerned on the heads if there is a focus.
func (o *Operator) EstimateHunt(total *model.Usage, heads []string, leads []Lead) error {
	if o.Focus != "" && heads != nil {
		request, err := o.concernRequest(heads)
		if err != nil {
			return err
		}
		o.Client.Estimate(total, request, tokensPerRisks)
	}
	calls, err := o.huntCalls(leads)
	for _, c := range calls {
		o.Client.Estimate(total, c.request, int64(tokensPerMutant*c.request.MostItems))
	}
	return err
}
