package rules

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"elicit-hook/internal/text"
)

func readGlobs(value any, normalize func(string) string) (globs []glob, err error) {
	sources, err := readNames(value)
	for i := 0; i < len(sources) && err == nil; i++ {
		globs = append(globs, glob{})
		globs[i], err = parseGlob(normalize(sources[i]))
	}
	return globs, err
}

func listSources(globs []glob) (sources []string) {
	for _, g := range globs {
		sources = append(sources, g.source)
	}
	return sources
}

// A messageGlobCondition holds if one of its globs matches the whole message.
type messageGlobCondition struct{ globs []glob }

func readMessageGlob(value any) (condition, error) {
	globs, err := readGlobs(value, normalizeMessage)
	return messageGlobCondition{globs}, err
}

func (c messageGlobCondition) matchesMessage(message string, isStrict bool) bool {
	return slices.ContainsFunc(c.globs, func(g glob) bool {
		if isStrict {
			return g.matchesStrictly(message, isWordRune)
		}
		return g.matchesLoosely(message)
	})
}

func (c messageGlobCondition) evaluate(state *matchState) (Outcome, error) {
	return state.matchByRole(func(isStrict bool) bool { return c.matchesMessage(state.request.Message, isStrict) }), nil
}

func (c messageGlobCondition) describeMismatch(state *matchState) (expected, actual string) {
	message := state.request.Message
	return quoteMessages(listSources(c.globs)), quoteMessages([]string{message}) + describeStrictness(c.matchesMessage(message, false))
}

// MessageGlobs returns the globs of the rule's message_glob condition, or nil.
func (r *Rule) MessageGlobs() []string {
	return listSources(getCondition[messageGlobCondition](r).globs)
}

// A repositoryCondition holds if one of its globs matches the root of the main checkout. In an approval, * is one directory.
type repositoryCondition struct{ globs []glob }

func readRepository(value any) (condition, error) {
	globs, err := readGlobs(value, func(source string) string {
		if filepath.Separator == '\\' { // no file name there has a star
			source = filepath.ToSlash(source)
		}
		return source[:max(1, len(strings.TrimRight(source, "/")))]
	})
	for _, source := range listSources(globs) {
		hasDrive := strings.Index(source, ":") == 1
		isRooted := hasDrive || source[0] == '/' || source[0] == '*' || source == "~" || strings.HasPrefix(source, "~/")
		if !isRooted {
			return nil, errors.New(`write the repository's whole path, such as "~/work/app" or "**/app"`)
		}
	}
	return repositoryCondition{globs}, err
}

func (c repositoryCondition) matchesRequest(request *Request, isStrict bool) bool {
	repository := filepath.ToSlash(request.Repository)
	return slices.ContainsFunc(c.globs, func(g glob) bool {
		if rest, isInHome := strings.CutPrefix(g.literals[0], "~"); isInHome {
			g.literals = slices.Clone(g.literals)
			g.literals[0] = filepath.ToSlash(request.HomeDir) + rest
		}
		if isStrict {
			return g.matchesStrictly(repository, func(r rune) bool { return r != '/' })
		}
		return g.matchesLoosely(repository)
	})
}

func (c repositoryCondition) evaluate(state *matchState) (Outcome, error) {
	needsHome := slices.ContainsFunc(c.globs, func(g glob) bool { return g.source[0] == '~' })
	if needsHome && state.request.HomeDir == "" {
		return Unknown, errors.New("has ~, but the home directory is not known; set HOME")
	}
	return state.matchByRole(func(isStrict bool) bool { return c.matchesRequest(state.request, isStrict) }), nil
}

func (c repositoryCondition) describeMismatch(state *matchState) (expected, actual string) {
	return text.QuoteList(listSources(c.globs)), text.Quote(state.request.Repository)
}

// Repositories returns the globs of the rule's repository condition, or nil.
func (r *Rule) Repositories() []string {
	return listSources(getCondition[repositoryCondition](r).globs)
}
