package config

// Gate is what a run must reach. A nil field is not checked.
type Gate struct {
	FailUnder     *float64
	MaxSurvivors  *int
	FailUncovered bool
}

// On reports whether anything is checked.
func (g Gate) On() bool { return g.FailUnder != nil || g.MaxSurvivors != nil || g.FailUncovered }

func gateKeys() []key {
	return []key{
		{topLevel, "gate", func(r *reader, f field) { r.section(f.name, f) }},
		{"gate", "fail_under", func(r *reader, f field) { r.cfg.Gate.FailUnder = new(r.share(f)) }},
		{"gate", "max_survivors", func(r *reader, f field) { r.cfg.Gate.MaxSurvivors = new(r.integer(f, 0)) }},
		{"gate", "fail_uncovered", func(r *reader, f field) { r.cfg.Gate.FailUncovered = r.boolean(f) }},
	}
}

func (r *reader) share(f field) float64 {
	n, ok := f.value.number()
	if !ok || n < 0 || n > 1 {
		r.wrongType(f, "from 0 to 1, such as 0.8")
	}
	return n
}
