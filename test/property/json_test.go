package property

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/engine"
	"elicit-hook/internal/store"
	"elicit-hook/internal/text"
	"elicit-hook/rules"
)

// TestEncodeJSONAgreesWithTheLibrary covers each stored type, since IDs and chain hashes depend on the exact bytes.
func TestEncodeJSONAgreesWithTheLibrary(t *testing.T) {
	config := rapid.MakeConfig{Types: map[reflect.Type]*rapid.Generator[any]{
		reflect.TypeFor[time.Time]():        rapid.Map(rapid.Int64Range(0, 1<<60), func(n int64) any { return time.Unix(0, n) }),
		reflect.TypeFor[*rules.Redaction](): rapid.Just[any](&rules.Redaction{IsSensitive: true}), // it has functions, and is never encoded
		reflect.TypeFor[any](): rapid.SampledFrom([]any{
			"<a&b>\u2028\xff", 1e21, 1e-7, int64(-3), json.Number("1.50"), false, []any{}, []any{nil, "x"}, map[string]any{"b": 1, "a": nil},
		}),
	}}
	generator := rapid.OneOf(
		rapid.MakeCustom[audit.Record](config).AsAny(), rapid.MakeCustom[store.LastExchange](config).AsAny(),
		rapid.MakeCustom[store.CachedAnswer](config).AsAny(), rapid.MakeCustom[engine.Dialog](config).AsAny(),
	)
	rapid.Check(t, func(t *rapid.T) {
		value := generator.Draw(t, "value")
		var library strings.Builder
		encoder := json.NewEncoder(&library)
		encoder.SetEscapeHTML(false)
		expectedErr := encoder.Encode(value)
		actual, err := text.EncodeJSON(value)
		expected := text.EscapeJSON(strings.TrimSuffix(library.String(), "\n"))
		if (err == nil) != (expectedErr == nil) || err == nil && actual != expected {
			t.Fatalf("expected %s (%v), got %s (%v)", expected, expectedErr, actual, err)
		}
	})
}
