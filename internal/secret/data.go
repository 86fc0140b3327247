package secret

import (
	_ "embed"
	"iter"
	"strings"
	"sync"
)

// The data files are not TOML, since most decisions read them and a TOML parser would slow each one down.
var (
	//go:embed data/detectors.txt
	detectorsFile string
	//go:embed data/words.txt
	wordsFile string
)

// parseSections yields the name and the body of each paragraph of file that has a "[name]" line.
func parseSections(file string) iter.Seq2[string, string] {
	return func(yield func(name, body string) bool) {
		for paragraph := range strings.SplitSeq(file, "\n\n") {
			header, body, isSection := strings.Cut(paragraph, "]\n")
			name := header[strings.LastIndexByte(header, '[')+1:]
			if isSection && !yield(name, body) {
				return
			}
		}
	}
}

var loadWordLists = sync.OnceValue(func() map[string]string {
	lists := map[string]string{}
	for name, body := range parseSections(wordsFile) {
		lists[name] = strings.TrimSpace(body)
	}
	return lists
})

// getWords returns a list of data/words.txt. TestWordListsMatchTheirUses checks each name.
func getWords(name string) string { return loadWordLists()[name] }
