package main

import "fmt"

// printTargets holds the results against the targets. One whose scenarios did not run is left out.
func (b *bench) printTargets() {
	fmt.Print("\n| Work | Target | Measured | Met |\n| --- | --- | ---: | --- |\n")
	fleetPlan, fleetApply := title(fleet, large, noChange), title(fleet, large, firstApply)

	b.faster(fleetPlan, title(peer, large, noChange), "the peer", 15)
	b.faster(fleetPlan, title(floor, large, noChange), "the floor", 6)
	b.fewRequests(fleetPlan, 5)
	b.faster(fleetApply, title(peer, large, firstApply), "the peer", 15)
	b.faster(fleetApply, title(floor, large, firstApply), "the floor", 7)
	b.within(title(fleet, large, editPlan), fleetPlan, "the no-change plan", 1.5)
	b.within(title(fleet, large, editApply), fleetPlan, "the no-change plan", 1.5)
	for _, single := range []contender{typed, manifest} {
		b.faster(title(single, small, noChange), title(peer, small, noChange), "the peer", 2)
		b.within(title(single, large, noChange), title(floor, large, noChange), "the floor", 1.35)
		b.fewRequests(title(single, large, noChange), 30)
	}
	for _, work := range []string{noChange, firstApply} {
		name := title(fleet, huge, work)
		b.within(name, title(fleet, large, work), large.String(), 12)
		if peak := b.results[name].peakMegabytes; peak > 0 {
			printTarget(name, "provider under 1000 MB", fmt.Sprintf("%.0f", peak), peak < 1000)
		}
	}
	b.faster(usageTitle, walkTitle, "a serial walk", 20)
}

func (b *bench) ratio(name, other string) (ratio float64, ran bool) {
	x, y := b.results[name].seconds, b.results[other].seconds
	return x / y, x > 0 && y > 0
}

func (b *bench) faster(name, other, otherName string, times float64) {
	if ratio, ran := b.ratio(other, name); ran {
		printTarget(name, fmt.Sprintf("%g times faster than %s", times, otherName), fmt.Sprintf("%.1f", ratio), ratio >= times)
	}
}

func (b *bench) within(name, other, otherName string, times float64) {
	if ratio, ran := b.ratio(name, other); ran {
		printTarget(name, fmt.Sprintf("within %g times %s", times, otherName), fmt.Sprintf("%.2f", ratio), ratio <= times)
	}
}

func (b *bench) fewRequests(name string, limit int) {
	if m, ran := b.results[name]; ran {
		printTarget(name, fmt.Sprintf("at most %d requests", limit), fmt.Sprint(m.requests), m.requests <= limit)
	}
}

func printTarget(name, target, measured string, met bool) {
	verdict := "no"
	if met {
		verdict = "yes"
	}
	fmt.Printf("| %s | %s | %s | %s |\n", name, target, measured, verdict)
}
