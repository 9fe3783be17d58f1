package matrix

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
)

// maxValues bounds the combinations of a Comparison's parameters. Each takes a guest of its own.
const maxValues = 200

// A Parameter's values each stand for {NAME} in the commands, as in hyperfine.
type Parameter struct {
	Name   string
	Values []string
}

// ParameterList reads values that are parted by commas. A backslash keeps a comma or a backslash as text.
func ParameterList(name, list string) Parameter {
	const part = "\x00" // no argument can hold it
	return Parameter{name, strings.Split(strings.NewReplacer(`\,`, ",", `\\`, `\`, ",", part).Replace(list), part)}
}

// ParameterScan counts from one number to another, with as many decimals as the first or the step has.
func ParameterScan(name, first, last, step string) (Parameter, error) {
	var numbers [3]*big.Rat
	for i, text := range []string{first, last, step} {
		var ok bool
		if numbers[i], ok = new(big.Rat).SetString(text); !ok || strings.Trim(text, "-.0123456789") != "" {
			return Parameter{}, fmt.Errorf("-P takes a name and two numbers, and -D a number; %q is none", text)
		}
	}
	at, end, by := numbers[0], numbers[1], numbers[2]
	if at.Cmp(end) > 0 || by.Sign() <= 0 {
		return Parameter{}, fmt.Errorf("-P counts upwards, and cannot get from %s to %s in steps of %s", first, last,
			step)
	}
	decimals := func(text string) int { _, fraction, _ := strings.Cut(text, "."); return len(fraction) }
	p := Parameter{Name: name}
	for ; at.Cmp(end) <= 0 && len(p.Values) <= maxValues; at.Add(at, by) {
		p.Values = append(p.Values, at.FloatString(max(decimals(first), decimals(step))))
	}
	return p, nil
}

// A benchmark is one command with one value of each parameter put in.
type benchmark struct {
	run, setup, prepare string
	template            string // its name without the values
	values              string // such as "n=10 mode=fast"
	name                string // which shows both
}

// rows returns the commands, once for each combination of values.
func (c Comparison) rows() (rows [][]benchmark, err error) {
	blank := func(command string) bool { return strings.TrimSpace(command) == "" }
	switch n := len(c.Commands); {
	case n == 0 || slices.ContainsFunc(c.Commands, blank):
		return nil, errors.New("one of the commands is empty")
	case len(c.Prepare) > 1 && len(c.Prepare) != n:
		return nil, fmt.Errorf("--prepare is given %d times; give it once, or once for each command", len(c.Prepare))
	case len(c.Names) > n:
		return nil, errors.New("--command-name is given more often than there are commands")
	}
	combinations, err := c.combinations()
	for _, values := range combinations {
		var pairs, settings []string
		for i, p := range c.Parameters {
			pairs, settings = append(pairs, "{"+p.Name+"}", values[i]), append(settings, p.Name+"="+values[i])
		}
		fill := strings.NewReplacer(pairs...).Replace
		var row []benchmark
		for i, command := range c.Commands {
			b := benchmark{run: fill(command), setup: fill(c.Setup), template: command,
				values: strings.Join(settings, " ")}
			if len(c.Prepare) > 0 {
				b.prepare = fill(c.Prepare[i%len(c.Prepare)])
			}
			if i < len(c.Names) {
				b.template = c.Names[i]
			}
			hidden := slices.ContainsFunc(c.Parameters, func(p Parameter) bool {
				return !strings.Contains(fmt.Sprintf("%.*s", maxLabel/2, b.template), "{"+p.Name+"}")
			})
			if b.name = fill(b.template); hidden {
				b.name = b.values + ": " + b.name
			}
			row = append(row, b)
		}
		rows = append(rows, row)
	}
	return rows, err
}

func (c Comparison) combinations() ([][]string, error) {
	all := [][]string{nil}
	scripts := strings.Join(slices.Concat(c.Commands, c.Prepare, []string{c.Setup}), "\n")
	for i, p := range c.Parameters {
		switch {
		case slices.ContainsFunc(c.Parameters[:i], func(other Parameter) bool { return other.Name == p.Name }):
			return nil, fmt.Errorf("-L or -P gives the parameter %q twice", p.Name)
		case !strings.Contains(scripts, "{"+p.Name+"}"):
			return nil, fmt.Errorf("-L or -P gives the parameter %q, but no command has {%[1]s} in it", p.Name)
		case len(all)*len(p.Values) > maxValues:
			return nil, fmt.Errorf("-L and -P give more than the limit of %d combinations of values", maxValues)
		}
		var longer [][]string
		for _, values := range all {
			for _, value := range p.Values {
				longer = append(longer, append(slices.Clone(values), value))
			}
		}
		all = longer
	}
	return all, nil
}
