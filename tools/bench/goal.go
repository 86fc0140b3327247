package main

import (
	"fmt"
	"strings"
	"time"
)

// A goalLevel says whether missing a goal fails the benchmark.
type goalLevel string

const (
	required goalLevel = "must"
	optional goalLevel = "aim"
)

// A goal describes a target, and reports whether a measured job meets it.
type goal struct {
	level    goalLevel
	evaluate func(j, empty *job) (text string, isMet bool)
}

func (level goalLevel) maxEmptyRatio(limit float64) goal {
	return goal{level, func(j, empty *job) (string, bool) {
		return fmt.Sprintf("%.1f×", limit), j.computeRatioTo(empty) <= limit
	}}
}

func (level goalLevel) maxRatio(limit float64, other *job, otherName string) goal {
	return goal{level, func(j, _ *job) (string, bool) {
		return fmt.Sprintf("%g× %s (is %.2f)", limit, otherName, j.computeRatioTo(other)), j.computeRatioTo(other) <= limit
	}}
}

func (level goalLevel) maxAddedEmptyRatio(limit float64, other *job) goal {
	return goal{level, func(j, empty *job) (string, bool) {
		added := j.computeRatioTo(empty) - other.computeRatioTo(empty)
		return fmt.Sprintf("%g× added (is %.2f)", limit, added), added <= limit
	}}
}

func (level goalLevel) maxMebibytes(limit float64) goal {
	return goal{level, func(j, _ *job) (string, bool) { return fmt.Sprintf("%g MiB", limit), j.peakMebibytes() <= limit }}
}

// evaluateGoal returns the text of a target, and records a required goal that this tree's build has missed.
func (b *bench) evaluateGoal(j *job, level goalLevel, text string, isMet bool) string {
	text = fmt.Sprintf("%s ≤ %s", level, text)
	switch {
	case isMet:
		return text
	case level == optional:
		return text + " missed"
	case j.build == "":
		b.missedGoals = append(b.missedGoals, j.name+": "+text)
	}
	return text + " **missed**"
}

// missesRequiredGoal reports whether this tree's build misses a required goal on the samples so far.
func missesRequiredGoal(jobs []*job, empty *job) bool {
	for _, j := range jobs {
		for _, g := range j.goals {
			if _, isMet := g.evaluate(j, empty); !isMet && g.level == required && j.build == "" {
				return true
			}
		}
	}
	return false
}

func (j *job) formatLabel() string {
	if j.build == "" {
		return j.name
	}
	return j.name + " (" + j.build + ")"
}

func (b *bench) printTable(jobs []*job, empty *job) {
	fmt.Println("| Job | Median ms | × empty | Peak MiB | Target |\n|---|--:|--:|--:|---|")
	for _, j := range jobs {
		var targets []string
		for _, g := range j.goals {
			text, isMet := g.evaluate(j, empty)
			targets = append(targets, b.evaluateGoal(j, g.level, text, isMet))
		}
		peak := ""
		if j.peakMebibytes() > 0 {
			peak = fmt.Sprintf("%.1f", j.peakMebibytes())
		}
		fmt.Printf("| %s | %.3f | %.2f | %s | %s |\n",
			j.formatLabel(), float64(j.computeMedian())/float64(time.Millisecond), j.computeRatioTo(empty), peak, strings.Join(targets, "; "))
	}
}
