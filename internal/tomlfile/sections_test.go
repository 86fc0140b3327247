package tomlfile

import (
	"slices"
	"strings"
	"testing"
)

func TestSectionsEndWhereTheNextTableStarts(t *testing.T) {
	// Each case is a file with ‸ at every cut.
	for _, marked := range []string{
		"# only a comment",
		"‸[[a]]\n‸[[a]]",
		"# top\n\n# still the top\n‸[[a]]\nx = 1\n\n‸# about b\n  [ b ] # aside\n",
		"‸[[a]]\n# x = 1\n‸[[a]]\n",
		"‸[[a]]\n[a.content]\nx = [\n[1],\n]\n‸[b.c]\n",
		"‸[[a]]\nx = '''\n[[a]]\n\n# text'''\n‸[[a]]\n",
	} {
		var actual []string
		for _, section := range SplitSections(strings.ReplaceAll(marked, "‸", "")) {
			actual = append(actual, section.Text)
		}
		if !slices.Equal(actual, strings.Split(marked, "‸")) {
			t.Errorf("%q was cut into %q", marked, actual)
		}
	}
}
