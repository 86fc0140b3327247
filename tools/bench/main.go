// Command bench times whole elicit-hook processes, and prints Markdown tables.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"elicit-hook/internal/ruleset"
	"elicit-hook/test/claudetest"
	"elicit-hook/tools/bench/gobuild"
)

const usage = `Usage: go run ./tools/bench [FLAG...] [SUITE...]

Times whole processes, interleaved, and checks each one's answer and record. It exits 1 if this
tree's build misses a "must". The suites are decision, tools, log, commands, saved, proxy and host. The
last needs ELICIT_HOOK_TEST_NPM, and belongs under test/claudetest/isolated.

Example:
  go run ./tools/bench --runs 500 --binary old=$HOME/.local/bin/elicit-hook decision

`

type suite struct {
	name string
	run  func(*bench)
}

var suites = []suite{
	{"decision", runDecisionSuite}, {"tools", runToolsSuite}, {"log", runLogSuite}, {"commands", runCommandsSuite},
	{"saved", runSavedSuite}, {"proxy", runProxySuite}, {"host", runClientSuite},
}

type options struct {
	runCount, slowRunCount, recordCount, sessionCount, callCount int
	dir                                                          string
	others                                                       []build
	suites                                                       []suite
}

func main() {
	if err := run(os.Args[1:]); err != nil && !errors.Is(err, pflag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	o, err := parseOptions(args)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	return claudetest.RunStandalone(func(t claudetest.TB) {
		b := &bench{TB: t, options: o, ctx: ctx}
		b.buildPrograms()
		for _, s := range o.suites {
			s.run(b)
		}
		if b.missedGoals != nil {
			b.Fatalf("missed a required goal:\n  %s", strings.Join(b.missedGoals, "\n  "))
		}
	})
}

func parseOptions(args []string) (o options, err error) {
	flags := pflag.NewFlagSet("bench", pflag.ContinueOnError)
	flags.Usage = func() { fmt.Print(usage, flags.FlagUsages()) }
	flags.IntVar(&o.runCount, "runs", 200, "time each quick job `N` times")
	flags.IntVar(&o.slowRunCount, "slow-runs", 5, "time each job on a large input `N` times")
	flags.IntVar(&o.recordCount, "records", 1_000_000, "put `N` records in the large log")
	flags.IntVar(&o.sessionCount, "sessions", 1000, "abandon `N` sessions of ten calls each")
	flags.IntVar(&o.callCount, "calls", 100_000, "measure the proxy's memory over `N` calls")
	flags.StringVar(&o.dir, "dir", "/var/tmp", "make scratch directories in this `DIR`, which must be on a disk")
	flags.Func("binary", "also time another build, given as `NAME=PATH` (repeatable)", func(value string) error {
		name, path, _ := strings.Cut(value, "=")
		if name == "" || path == "" {
			return errors.New("write NAME=PATH")
		}
		path, err := filepath.Abs(path)
		o.others = append(o.others, build{name, path})
		return err
	})
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	if min(o.runCount, o.slowRunCount, o.sessionCount) < 1 || min(o.recordCount, o.callCount) < 1000 {
		return o, errors.New("a count is too small; give at least 1, and for --records and --calls 1000")
	}
	for _, name := range flags.Args() {
		i := slices.IndexFunc(suites, func(s suite) bool { return s.name == name })
		if i < 0 {
			return o, fmt.Errorf("unknown suite %q; see --help", name)
		}
		o.suites = append(o.suites, suites[i])
	}
	if o.suites == nil {
		o.suites = slices.DeleteFunc(slices.Clone(suites), func(s suite) bool { return s.name == "host" && os.Getenv("ELICIT_HOOK_TEST_NPM") == "" })
	}
	o.dir, err = filepath.Abs(o.dir)
	return o, err
}

// A build is a binary of the product. This tree's has no name.
type build struct{ name, path string }

// A bench is one run of this program. A failure ends it, as it would end a test.
type bench struct {
	claudetest.TB
	options
	ctx         context.Context
	tree        gobuild.Tree
	scratch     string
	builds      []build
	empty, peak string
	missedGoals []string
}

func (b *bench) requireNoError(err error) {
	if err != nil {
		b.Fatalf("%v", err)
	}
}

func (b *bench) buildPrograms() {
	b.requireNoError(requireDisk(b.dir))
	if _, err := os.Stat(ruleset.GetManagedPath()); err == nil {
		b.Fatalf("%s would apply to every run; use a machine without it", ruleset.GetManagedPath())
	}
	var err error
	b.tree, err = gobuild.Find()
	b.requireNoError(err)
	b.scratch, err = os.MkdirTemp(b.dir, "bench")
	b.requireNoError(err)
	b.Cleanup(func() { b.requireNoError(os.RemoveAll(b.scratch)) })
	b.builds = append([]build{{path: b.compileProgram(gobuild.Product)}}, b.others...)
	b.empty, b.peak = b.compileProgram("./tools/bench/empty"), b.compileProgram("./tools/bench/peak")
	_, version := b.newHome().runProcess(b.builds[0].path, newCommandStep("", "--version"))
	fmt.Printf("%s, %s, %s, %d CPUs\n", strings.TrimSpace(version.head.String()), runtime.Version(), gobuild.Native, runtime.NumCPU())
}

// compileProgram builds pkg into the scratch directory, and returns the path of the executable.
func (b *bench) compileProgram(pkg string) string {
	program := filepath.Join(b.scratch, filepath.Base(pkg))
	b.requireNoError(b.tree.Build(pkg, program))
	return program
}
