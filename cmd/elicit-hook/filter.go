package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"elicit-hook/internal/audit/query"
	"elicit-hook/internal/fsutil"
	"elicit-hook/internal/gitrepo"
	"elicit-hook/internal/timeparse"
	"elicit-hook/internal/tomlfile"
	"elicit-hook/rules"
)

// filterFlags are the flags that select records.
type filterFlags struct {
	filter           query.Filter
	since, until, jq string
}

func (f *filterFlags) declareFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.filter.Servers, "server", nil, "only servers that match this `GLOB`")
	flags.StringArrayVar(&f.filter.Tools, "tool", nil, "only tools that match this `GLOB`")
	flags.StringArrayVar(&f.filter.Users, "user", nil, "only users that match this `GLOB`")
	flags.StringArrayVar(&f.filter.Hostnames, "hostname", nil, "only machines that match this `GLOB`")
	flags.StringArrayVar(&f.filter.Sessions, "session", nil, "only sessions whose id matches this `GLOB`")
	flags.StringArrayVar(&f.filter.Repositories, "repository", nil, "only repositories whose name or path matches this `GLOB`")
	flags.StringSliceVar(&f.filter.Actions, "action", nil, "only this `ACTION`: accept, decline, cancel, ask or none")
	flags.StringSliceVar(&f.filter.Responders, "by", nil, "only answers by `WHOM`: rule, memory, delegate, person, client, unknown, prompt, permissions or override")
	flags.StringSliceVar(&f.filter.Outcomes, "outcome", nil, "only calls with this `OUTCOME`: succeeded, failed, unknown or doubtful")
	flags.StringArrayVar(&f.filter.Rules, "rule", nil, "only the rule with this `NAME`")
	flags.StringSliceVar(&f.filter.Events, "event", nil, "only this `KIND`: call, request, result, withdrawal, outcome, save, forget, pause, resume, trust, error, rewrite, prune or recovery")
	flags.BoolVar(&f.filter.OnlyDryRunChanges, "observed", false, "only what a file with observe = true would have changed")
	flags.StringVar(&f.filter.Text, "grep", "", "only records with this `TEXT` in the question, the tool and its recorded arguments, the answer or the reason")
	flags.StringVar(&f.since, "since", "", "only from this `TIME` on")
	flags.StringVar(&f.until, "until", "", "only up to this `TIME`; a day counts whole")
	flags.StringVar(&f.jq, "jq", "", "only records for which this jq `CONDITION` holds")
}

func (f *filterFlags) parseFilter() (query.Filter, error) {
	since, sinceErr := parseTimeFlag("since", f.since)
	until, untilErr := parseTimeFlag("until", f.until)
	f.filter.Since = since.Start
	f.filter.Until = until.End
	for _, pattern := range f.filter.Repositories {
		f.filter.Repositories = append(f.filter.Repositories, resolveRepository(pattern))
	}
	err := errors.Join(sinceErr, untilErr,
		parseEnumFlag("action", f.filter.Actions, "accept", "decline", "cancel", "ask", "none"),
		parseEnumFlag("by", f.filter.Responders, "rule", "memory", "delegate", "person", "client", "unknown", "prompt", "permissions", "override"),
		parseEnumFlag("outcome", f.filter.Outcomes, "succeeded", "failed", "unknown", "doubtful"),
		parseEnumFlag("event", f.filter.Events, "call", "request", "result", "withdrawal", "outcome", "save", "forget", "pause", "resume", "trust", "error", "rewrite", "prune", "recovery"))
	if err == nil && f.jq != "" {
		f.filter.JQ = &rules.JQ{Source: f.jq}
		err = f.filter.JQ.Compile()
		if err != nil {
			err = errors.New("--jq " + rules.FormatErrorDetail(err))
		}
	}
	return f.filter, err
}

func parseTimeFlag(flag, value string) (interval timeparse.Interval, err error) {
	if value == "" {
		return interval, nil
	}
	interval, err = timeparse.Parse(value, time.Now())
	if err != nil {
		err = fmt.Errorf("--%s: %w", flag, err)
	}
	return interval, err
}

// parseEnumFlag converts values to lower case in place, and rejects one that is not in allowed.
func parseEnumFlag(flag string, values []string, allowed ...string) error {
	for i := range values {
		normalized, err := tomlfile.ParseEnum[string](values[i], allowed...)
		if err != nil {
			return fmt.Errorf("--%s: %w", flag, err)
		}
		values[i] = normalized
	}
	return nil
}

// resolveRepository returns pattern as the log spells a repository. A path on this machine stands for the root of its main checkout.
func resolveRepository(pattern string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(pattern+"/", "~/") {
		pattern = fsutil.ResolveSymlinks(home) + pattern[1:]
	}
	isPath := pattern == "." || pattern == ".." || strings.Contains(filepath.ToSlash(pattern), "/")
	if path, err := filepath.Abs(pattern); isPath && err == nil && fsutil.Exists(path) {
		pattern = fsutil.ResolveSymlinks(path)
		if checkout, found := gitrepo.Find(pattern); found {
			pattern = checkout.MainRoot
		}
	}
	return strings.TrimSuffix(strings.ReplaceAll(pattern, `\`, "/"), "/")
}
