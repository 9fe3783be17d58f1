package plan

// A Pin ties a known entry to one change, where a release that it names, such as HEAD, is another commit tomorrow.
type Pin struct {
	From string `json:"from,omitempty"` // the ID that this end must have; "" for any
	To   string `json:"to,omitempty"`
	// Loose is set if nothing says which change the entry is for, and Merged if that change lies before From.
	Loose  bool `json:"loose,omitempty"`
	Merged bool `json:"merged,omitempty"`
}

// Holds reports whether the entry is for the commits that its releases are in p.
func (k Known) Holds(p *Plan) bool {
	is := func(release, id string) bool { return id == "" || p.Release(release).Origin.ID() == id }
	return !k.Pin.Loose && !k.Pin.Merged && is(k.From, k.Pin.From) && is(k.To, k.Pin.To)
}
