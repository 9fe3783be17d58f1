package phrase

import (
	"fmt"
	"slices"
)

// configChanges words triples of a setting and its two values. Images often differ in
// checksums and long paths, so only the first few are named, and only short values.
func configChanges(texts []string) string {
	const most, longest = 6, 40
	var items []string
	for change := range slices.Chunk(texts, 3) {
		item, from, to := change[0], change[1], change[2]
		if from != to && max(len(from), len(to)) <= longest {
			item += fmt.Sprintf(" (%q -> %q)", from, to)
		}
		items = append(items, item)
	}
	if len(items) > most {
		items = append(items[:most-1], Count(len(items)-most+1, "other setting"))
	}
	return "the images' configurations differ in " + List(items)
}
