package names

import "testing"

func TestIsMisspelling(t *testing.T) {
	for expected, pairs := range map[bool][][2]string{
		true: {
			{"drop_tabel", "drop_table"}, {"drp_table", "drop_table"}, {"rop_table", "drop_table"}, {"drop_tible", "drop_table"},
			{"dropTable", "drop_table"}, {"delete_user", "delete_users"}, {"mongo", "mongodb"}, {"bd", "db"},
			{"delte_*", "delete_user"}, {"*_tabel", "drop_table"}, {"*delte*", "bulk_delete_rows"},
			{"githbu", "plugin:github:github"}, {"Mial", "claude.ai Mail"}, {"mcp__db__drpo", "drop"},
		},
		false: {
			{"drop_table", "list_tables"}, {"db1", "db2"}, {"query", "query_v2"}, {"cc", "bcc"}, {"get_user", "set_user"},
			{"lock_issue", "unlock_issue"}, {"min_price", "max_price"}, {"github", "gitlab"}, {"delete_file", "delete_role"},
			{"drop_*", "bulk_drop"}, {"drop", "drop_table"}, {"---", "..."},
		},
	} {
		for _, pair := range pairs {
			if actual := isMisspelling(pair[0], pair[1]); actual != expected {
				t.Errorf("isMisspelling(%q, %q) = %t, expected %t", pair[0], pair[1], actual, expected)
			}
		}
	}
}
