package fargate

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSelectorsMatch(t *testing.T) {
	labels := map[string]string{"app.example.com/tier": "web", "run": "fargate"}
	for _, test := range []struct {
		selector Selector
		want     bool
	}{
		{Selector{"prod-eu", nil}, true},
		{Selector{"prod", nil}, false},
		{Selector{"prod-??", nil}, true},
		{Selector{"*", map[string]string{"run": "fargate"}}, true},
		{Selector{"*", map[string]string{"run": "Fargate"}}, false},
		{Selector{"*", map[string]string{"app*": "w*"}}, true},
		{Selector{"*", map[string]string{"app*": "fargate"}}, false},
		{Selector{"*", map[string]string{"run": "fargate", "team": "*"}}, false},
	} {
		if got := test.selector.Matches("prod-eu", labels); got != test.want {
			t.Errorf("%s matches: %t", test.selector, got)
		}
	}
}

func TestWildcardsAgreeWithRegularExpressions(t *testing.T) {
	patterns, words := rapid.StringMatching(`[ab*?]{0,5}`), rapid.StringMatching(`[ab]{0,6}`)
	rapid.Check(t, func(t *rapid.T) {
		a, b, word := patterns.Draw(t, "a"), patterns.Draw(t, "b"), words.Draw(t, "word")
		want := regexp.MustCompile("^" + strings.NewReplacer("*", ".*", "?", ".").Replace(a) + "$").MatchString(word)
		if Wildcard(a, word) != want || PatternsMeet(a, word) != want {
			t.Fatalf("want %t", want)
		}
		if PatternsMeet(a, b) != PatternsMeet(b, a) || want && Wildcard(b, word) && !PatternsMeet(a, b) {
			t.Fatalf("the patterns meet in the word")
		}
	})
}
