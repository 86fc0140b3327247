package jqsyntax

import (
	"slices"

	"github.com/itchyny/gojq"
)

// GroupLiterals returns the string literals of q by the member of .key that each is used with: those that
// the innermost expression around it reads. The name "" stands for a member that the syntax does not tell.
func GroupLiterals(q *gojq.Query, key string) map[string][]string {
	literalsByMember := map[string][]string{}
	var collect func(part *gojq.Query, input Path) (members, ungrouped []string)
	collect = func(part *gojq.Query, input Path) (members, ungrouped []string) {
		switch path, _ := resolvePrefix(part, input); {
		case path.HasPrefix(".", key) && len(path) > 2:
			members = []string{path[2]}
		case path.HasPrefix(".", key), path != nil && path[0] != ".":
			members = []string{""}
		case part.Term != nil && part.Term.Type == gojq.TermTypeString:
			ungrouped = []string{part.Term.Str.Str}
		}
		for _, child := range ListChildren(part) {
			childMembers, childLiterals := collect(child, resolveChildInput(part, child, input))
			members = append(members, childMembers...)
			ungrouped = append(ungrouped, childLiterals...)
		}
		if members == nil {
			return nil, ungrouped
		}
		members = slices.Compact(slices.Sorted(slices.Values(members)))
		for _, member := range members {
			literalsByMember[member] = append(literalsByMember[member], ungrouped...)
		}
		return members, nil
	}
	if q != nil {
		_, ungrouped := collect(q, Path{"."})
		literalsByMember[""] = append(literalsByMember[""], ungrouped...)
	}
	return literalsByMember
}
