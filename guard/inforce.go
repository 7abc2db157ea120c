package guard

// Files returns the paths at which the guard has looked for its rules, whether or not a file was there.
func (g *Guard) Files() []string { return g.files }

// Rules returns the ids of the rules that ask or deny.
func (g *Guard) Rules() (ids []string) {
	all := builtIn()
	for _, r := range g.config.Rules {
		all = append(all, r.rule())
	}
	for _, r := range all {
		if g.config.verdictOf(r) != passes {
			ids = append(ids, r.id)
		}
	}
	return ids
}
