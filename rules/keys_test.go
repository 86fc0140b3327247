package rules

import "testing"

func TestEachKeyHasOneRowAndOneReader(t *testing.T) {
	for i, key := range ruleKeys {
		if findKeyIndex(key.name) != i {
			t.Errorf("%s has more than one row", key.name)
		}
		if key.description == "" || key.describeValue == nil {
			t.Errorf("%s needs description and describeValue for the JSON Schema", key.name)
		}
		if (key.read == nil) == (key.readCondition == nil) {
			t.Errorf("%s must have exactly one of read and readCondition", key.name)
		}
	}
}
