package tomlfile

import (
	"strings"
	"testing"
)

func TestUnintendedEscapeIsAnError(t *testing.T) {
	// Each case is a file with ‸ where the caret belongs, and the escape that the fix offers.
	cases := map[string]string{
		`a = "‸\bprod\b"`:                     `\u0008`,
		`a = "one‸\ftwo"`:                     `\u000C`,
		`a = "‸\e[0m"`:                        `\u001B`,
		`a = "\\‸\b"`:                         `\u0008`,
		`a = "line\nthen ‸\bprod"`:            `\u0008`,
		"a = \"\"\"\nfine\n‸\\bprod\"\"\"":    `\u0008`,
		`"‸\bkey" = 1`:                        `\u0008`,
		`a = { b = ["ok", "‸\bprod", "\f"] }`: `\u0008`,
		"a = 1\r\nb = \"‸\\bprod\"\r\n":       `\u0008`,
		`a = "C:‸\tools\bin\rules.exe"`:       `\u0009`,
		`a = """C:‸\temp"""`:                  `\u0009`,
		`a = "d:‸\new folder"`:                `\u000A`,
		`a = "C:‸\nUnit 3\\a.exe"`:            `\u000A`,
		`a = "C:‸\tools\run.exe --port=a:1"`:  `\u0009`,
		`a = "C:\\Program Files‸\run.exe"`:    `\u000D`,
		`a = "C:‸\x64"`:                       `\u0064`,
		`a = ".‸\run"`:                        `\u000D`,
		`a = "..‸\tools"`:                     `\u0009`,
		`a = "~‸\tools"`:                      `\u0009`,
		`a = "\\server‸\team share"`:          `\u0009`,
		`a = "scripts‸\run.cmd"`:              `\u000D`,
		`a = "--config=C:‸\tools\rules.toml"`: `\u0009`,
	}
	for marked, fix := range cases {
		t.Run(marked, func(t *testing.T) {
			before, after, _ := strings.Cut(marked, "‸")
			_, fileErr := Decode("f", []byte(before+after))
			if fileErr == nil {
				t.Fatal("the file was read")
			}
			lines := strings.Split(before, "\n")
			caret := strings.Repeat(" ", len(lines[len(lines)-1])) + "^"
			if fileErr.Line != len(lines) || fileErr.Excerpt[1] != caret {
				t.Errorf("wrong position: line %d\n%s", fileErr.Line, strings.Join(fileErr.Excerpt, "\n"))
			}
			if !strings.Contains(fileErr.Detail, "'single quotes', or write "+fix) {
				t.Errorf("the fix does not offer %s: %v", fix, fileErr)
			}
			if !strings.HasSuffix(fileErr.FormatSummary(), ": a backslash in double quotes is read as an escape") {
				t.Errorf("the log would get %q", fileErr.FormatSummary())
			}
		})
	}
}

func TestIntendedEscapesAreDecoded(t *testing.T) {
	cases := map[string]string{
		`"line one\nline two"`:         "line one\nline two",
		`"Q:\nAre you sure?"`:          "Q:\nAre you sure?",
		`"Q:\nare you sure?"`:          "Q:\nare you sure?",
		`"Q:\nProceed"`:                "Q:\nProceed",
		`"a\tb"`:                       "a\tb",
		`".\r\n"`:                      ".\r\n",
		`"Version\n1.2"`:               "Version\n1.2",
		`"Host:\nexample.com"`:         "Host:\nexample.com",
		`"Delete this\nnotes.txt"`:     "Delete this\nnotes.txt",
		`"C:\\tools\\x.exe"`:           `C:\tools\x.exe`,
		`"C:\\tools\nwill be deleted"`: "C:\\tools\nwill be deleted",
		`"\\bprod\\b"`:                 `\bprod\b`,
		`"\\d\tend"`:                   "\\d\tend",
		`"\\w+\nend"`:                  "\\w+\nend",
		`"\u0008\u001B"`:               "\b\x1b",
		`"C:\u0009ools"`:               "C:\tools",
		`'C:\tools\bin\rules.exe'`:     `C:\tools\bin\rules.exe`,
		`'''\bprod\b'''`:               `\bprod\b`,
		`"x" # "\bprod\b"`:             "x",
		"\"\"\"one \\\n  before\"\"\"": "one before",
	}
	for literal, expected := range cases {
		doc, fileErr := Decode("f", []byte("a = "+literal))
		if fileErr != nil {
			t.Errorf("%s: %v", literal, fileErr)
		} else if doc.Root["a"] != expected {
			t.Errorf("%s was read as %q", literal, doc.Root["a"])
		}
	}
}

func TestASyntaxErrorComesBeforeUnintendedEscape(t *testing.T) {
	for _, source := range []string{`a = "C:\x6`, `a = "\b\`, "a = \"\nb = \"\\b\""} {
		_, fileErr := Decode("f", []byte(source))
		if fileErr == nil || fileErr.Message != "not valid TOML" {
			t.Errorf("%s: %v", source, fileErr)
		}
	}
}
