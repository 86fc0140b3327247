package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

const mebibyte = 1 << 20

// A sample is one run of one process.
type sample struct {
	elapsed   time.Duration
	peakBytes int64 // resident bytes, or 0 if not known
}

// A job is one row of a table.
type job struct {
	name    string
	run     func() []sample
	goals   []goal
	build   string
	samples []sample
	// maxRoundCount limits the rounds in which a slow job runs. 0 means no limit.
	maxRoundCount int
}

func (j *job) addGoals(goals ...goal) *job {
	j.goals = append(j.goals, goals...)
	return j
}

func (j *job) computeMedian() time.Duration {
	times := make([]time.Duration, len(j.samples))
	for i, s := range j.samples {
		times[i] = s.elapsed
	}
	slices.Sort(times)
	return (times[(len(times)-1)/2] + times[len(times)/2]) / 2
}

func (j *job) computeRatioTo(other *job) float64 {
	return float64(j.computeMedian()) / float64(other.computeMedian())
}

// peakMebibytes returns the most MiB that any run held.
func (j *job) peakMebibytes() float64 {
	var maxBytes int64
	for _, s := range j.samples {
		maxBytes = max(maxBytes, s.peakBytes)
	}
	return float64(maxBytes) / mebibyte
}

// A table is a set of jobs whose runs are interleaved, so that load on the machine affects them equally.
type table struct {
	title    string
	runCount int
	// newJobs returns the jobs of one build.
	newJobs func(program string) []*job
	// others are there for comparison.
	others []*job
}

// measureTable times a table's jobs beside the empty program, and prints them.
func (b *bench) measureTable(t table) {
	empty := b.newHome().newJob("empty Go program", b.empty, step{})
	perBuild := make([][]*job, len(b.builds))
	for i, build := range b.builds {
		perBuild[i] = t.newJobs(build.path)
	}
	jobs := []*job{empty}
	for row := range perBuild[0] {
		for i, build := range b.builds {
			perBuild[i][row].build = build.name
			jobs = append(jobs, perBuild[i][row])
		}
	}
	jobs = append(jobs, t.others...)
	order := rand.New(rand.NewPCG(1, 1))
	for _, j := range jobs {
		j.run() // to warm up
	}
	roundCount := 0
	for roundCount < t.runCount || roundCount < minRoundsToFail && missesRequiredGoal(jobs, empty) {
		for _, i := range order.Perm(len(jobs)) {
			if limit := jobs[i].maxRoundCount; limit > 0 && roundCount >= limit {
				continue
			}
			jobs[i].collectSamples(minSampleDuration / time.Duration(t.runCount))
		}
		roundCount++
	}
	fmt.Printf("\n### %s\n\nRounds: %d.\n\n", t.title, roundCount)
	b.printTable(jobs, empty)
}

const (
	// minSampleDuration is the least time that a job is timed for. In a table of few rounds, a quick job is
	// repeated to fill it, so that no ratio rests on one run of a few milliseconds.
	minSampleDuration = 300 * time.Millisecond
	// minRoundsToFail is the number of rounds needed to report a required goal as missed.
	minRoundsToFail = 7
)

// collectSamples runs the job until its samples add up to minDuration.
func (j *job) collectSamples(minDuration time.Duration) {
	for spent := time.Duration(0); spent < minDuration; {
		for _, s := range j.run() {
			j.samples = append(j.samples, s)
			spent += s.elapsed
		}
	}
}
