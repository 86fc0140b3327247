package claudecode

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"elicit-hook/internal/fsutil"
)

// The lines of the skill's front matter by which it is known.
const (
	generatedMarker  = "# Written by elicit-hook, which replaces any edit."
	standaloneMarker = "# It stays until `elicit-hook uninstall --slash-only`."
	userOnlySetting  = "disable-model-invocation: true"
)

// skillBody reaches the model only if the hook does not run.
const skillBody = `The /elicit command is carried out by the elicit-hook program, and that hook did not run. Nothing was done.

Tell the user exactly that, and that ` + "`elicit-hook doctor`" + ` in a terminal finds the cause. Do nothing else: use no tool,
and do not carry out the command or its arguments in any other way.
`

// BuildSkillText returns the file that declares /elicit. A standalone one outlasts the user's own registration of the hook.
func BuildSkillText(isStandalone bool) string {
	lines := []string{"---", generatedMarker}
	if isStandalone {
		lines = append(lines, standaloneMarker)
	}
	lines = append(lines,
		"name: "+SlashName,
		"description: Save your last answer to an MCP form or permission prompt, undo it, or pause automatic answers",
		`argument-hint: "[always | allow | undo | why | rules | pause | resume | log | forget | trust]"`,
		userOnlySetting, "---", "", skillBody)
	return strings.Join(lines, "\n")
}

// SkillState says what declares /elicit.
type SkillState int

// A SkillModified skill was written by elicit-hook, but no longer says that only people may run it.
const (
	SkillMissing SkillState = iota
	SkillThirdParty
	SkillModified
	SkillValid
)

// Skill is what a directory of Claude Code's settings has under the name of the slash command.
type Skill struct {
	State SkillState
	// Path is the file that was found, or where to write it.
	Path         string
	IsStandalone bool
	Content      string
}

// FindUserSkill searches the user's own directory.
func FindUserSkill() Skill {
	dir := GetConfigDir()
	if dir == "" {
		return Skill{}
	}
	return findSkill(dir)
}

// FindManagedSkill searches a directory of managed settings, whose skills every user gets.
func FindManagedSkill(managedDir string) Skill {
	return findSkill(filepath.Join(managedDir, ".claude"))
}

func findSkill(dir string) Skill {
	path := filepath.Join(dir, "skills", SlashName, "SKILL.md")
	if _, err := os.Lstat(path); err == nil {
		return readSkill(path)
	}
	// A skill would hide a command of the same name.
	command := filepath.Join(dir, "commands", SlashName+".md")
	if _, err := os.Lstat(command); err == nil {
		return Skill{State: SkillThirdParty, Path: command}
	}
	return Skill{Path: path}
}

func readSkill(path string) Skill {
	data, _ := fsutil.ReadFile(path, 1<<20) // an unreadable file counts as third-party
	var lines []string
	for line := range strings.Lines(string(data)) {
		lines = append(lines, strings.TrimSpace(line))
	}
	s := Skill{State: SkillValid, Path: path, IsStandalone: slices.Contains(lines, standaloneMarker), Content: string(data)}
	switch {
	case !slices.Contains(lines, generatedMarker):
		s.State = SkillThirdParty
	case !slices.Contains(lines, userOnlySetting):
		s.State = SkillModified
	}
	return s
}

// IsGenerated reports whether elicit-hook wrote the skill.
func (s Skill) IsGenerated() bool { return s.State == SkillValid || s.State == SkillModified }
