package document

import (
	"slices"

	"golang.org/x/text/unicode/norm"
)

// Change is one place where two documents differ. A side that lacks the value is nil.
type Change struct {
	Path          Path
	Before, After *Value
	// Reordered marks a list of named objects; the two sides are then the names in their order.
	Reordered bool
}

// Diff lists the smallest differing values. Objects in a list are paired by their "name" where each has
// its own, so one inserted tool is one change.
func Diff(before, after *Value) []Change {
	var d differ
	d.compare(nil, before, after)
	return d.changes
}

type differ struct{ changes []Change }

func (d *differ) compare(path Path, before, after *Value) {
	switch {
	case before.Is(Object) && after.Is(Object):
		d.compareObjects(path, before, after)
	case before.Is(List) && after.Is(List):
		d.compareLists(path, before, after)
	case !Equal(before, after):
		d.changes = append(d.changes, Change{Path: path, Before: before, After: after})
	}
}

func (d *differ) compareObjects(path Path, before, after *Value) {
	unpaired := make(map[string]*Value, len(after.Members))
	for _, m := range after.Members {
		unpaired[norm.NFC.String(m.Key)] = m.Value
	}
	for _, m := range before.Members {
		key := norm.NFC.String(m.Key)
		d.compare(path.Key(m.Key), m.Value, unpaired[key])
		delete(unpaired, key)
	}
	for _, m := range after.Members {
		d.compare(path.Key(m.Key), nil, unpaired[norm.NFC.String(m.Key)])
	}
}

func (d *differ) compareLists(path Path, before, after *Value) {
	beforeIndex, afterIndex := indexByName(before), indexByName(after)
	if beforeIndex == nil || afterIndex == nil || renamedInPlace(before, after, beforeIndex) {
		for i := range max(len(before.Items), len(after.Items)) {
			at := Path{}.Index(i)
			d.compare(path.Index(i), before.At(at), after.At(at))
		}
		return
	}
	var order []int
	for i, item := range before.Items {
		var twin *Value
		if j, paired := afterIndex[name(item)]; paired {
			twin, order = after.Items[j], append(order, j)
		}
		d.compare(path.Index(i), item, twin)
	}
	for j, item := range after.Items {
		if _, paired := beforeIndex[name(item)]; !paired {
			d.compare(path.Index(j), nil, item)
		}
	}
	if !slices.IsSorted(order) {
		d.changes = append(d.changes, Change{Path: path, Before: names(before), After: names(after), Reordered: true})
	}
}

// renamedInPlace reports lists of one length in which every name either kept its place or is new.
func renamedInPlace(before, after *Value, beforeIndex map[string]int) bool {
	for j, item := range after.Items {
		if i, known := beforeIndex[name(item)]; known && i != j {
			return false
		}
	}
	return len(before.Items) == len(after.Items)
}

// indexByName returns nil unless every item has a name of its own.
func indexByName(list *Value) map[string]int {
	index := make(map[string]int, len(list.Items))
	for i, item := range list.Items {
		if _, repeated := index[name(item)]; repeated || name(item) == "" {
			return nil
		}
		index[name(item)] = i
	}
	return index
}

func name(item *Value) string { return item.Get("name").Str() }

func names(list *Value) *Value {
	out := &Value{Kind: List}
	for _, item := range list.Items {
		out.Items = append(out.Items, item.Get("name"))
	}
	return out
}
