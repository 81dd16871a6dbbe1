package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"terraform-provider-agentplane/internal/testenv"
)

// measurement is one run of a command.
type measurement struct {
	seconds   float64
	requests  int
	megabytes float64
	// peakMegabytes is the provider's resident memory. It is zero without a provider, or without Linux's /proc.
	peakMegabytes float64
}

const measurementHeader = "| Work | Median | Range | Runs | Requests | Transferred | Provider memory |\n| --- | ---: | ---: | ---: | ---: | ---: | ---: |\n"

// report keeps and prints the median run.
func (b *bench) report(name string, runs []measurement) {
	slices.SortFunc(runs, func(x, y measurement) int { return cmp.Compare(x.seconds, y.seconds) })
	median, memory := runs[len(runs)/2], "-"
	for _, run := range runs {
		median.peakMegabytes = max(median.peakMegabytes, run.peakMegabytes)
	}
	if median.peakMegabytes > 0 {
		memory = fmt.Sprintf("%.0f MB", median.peakMegabytes)
	}
	b.results[name] = median
	fmt.Printf("| %s | %.2f s | %.2f to %.2f | %d | %d | %.2f MB | %s |\n",
		name, median.seconds, runs[0].seconds, runs[len(runs)-1].seconds, len(runs), median.requests, median.megabytes, memory)
}

// repeat reports a command that changes nothing.
func (b *bench) repeat(name string, ws *testenv.Workspace, args ...string) {
	runs := make([]measurement, b.runs)
	for i := range runs {
		runs[i] = b.command(ws, 0, args...)
	}
	b.report(name, runs)
}

func (b *bench) command(ws *testenv.Workspace, exitCode int, args ...string) measurement {
	done, peak := make(chan struct{}), make(chan float64)
	m := b.measure(func() {
		command := ws.Start(args...)
		go func() { peak <- watchMemory(command.PID(), done) }()
		command.Wait().ExpectExit(exitCode)
	})
	close(done)
	m.peakMegabytes = <-peak
	return m
}

func (b *bench) measure(work func()) measurement {
	b.proxy.Forget()
	start := time.Now()
	work()
	return measurement{seconds: time.Since(start).Seconds(), requests: b.proxy.Count("*"), megabytes: float64(b.proxy.Bytes()) / 1e6}
}

// watchMemory returns the highest resident memory that a child of the process reaches, in megabytes.
func watchMemory(pid int, done <-chan struct{}) (peak float64) {
	for {
		select {
		case <-done:
			return peak
		case <-time.After(50 * time.Millisecond):
		}
		// Threads and children come and go, so a file that cannot be read is no error.
		lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
		for _, list := range lists {
			children, _ := os.ReadFile(list)
			for child := range strings.FieldsSeq(string(children)) {
				status, _ := os.ReadFile("/proc/" + child + "/status")
				_, line, _ := strings.Cut(string(status), "VmHWM:")
				var kibibytes float64
				// Between fork and exec a child has Terraform's name, and its memory.
				if _, err := fmt.Sscan(line, &kibibytes); err == nil && strings.Contains(string(status), "terraform-prov") {
					peak = max(peak, kibibytes*1024/1e6)
				}
			}
		}
	}
}
