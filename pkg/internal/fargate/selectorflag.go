package fargate

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Flag is the selector as set-profile takes it: "shop" or "shop:tier=web,env=prod".
func (s Selector) Flag() string {
	if len(s.Labels) == 0 {
		return s.Namespace
	}
	return s.Namespace + ":" + Pairs(s.Labels)
}

// ParseSelector is the reverse of Flag. It refuses what no pod could match.
func ParseSelector(flag string) (Selector, error) {
	// A pattern is valid if it is with a letter in place of each wildcard.
	literal := strings.NewReplacer("*", "x", "?", "x").Replace
	namespace, pairs, hasLabels := strings.Cut(flag, ":")
	if len(validation.IsDNS1123Label(literal(namespace))) > 0 {
		return Selector{}, errors.New("must be one namespace, such as shop or shop:tier=web; repeat the flag for several")
	}
	selector := Selector{Namespace: namespace}
	if !hasLabels {
		return selector, nil
	}
	selector.Labels = map[string]string{}
	for pair := range strings.SplitSeq(pairs, ",") {
		key, value, isPair := strings.Cut(pair, "=")
		if !isPair || len(validation.IsQualifiedName(literal(key)))+len(validation.IsValidLabelValue(literal(value))) > 0 {
			return Selector{}, fmt.Errorf("%q is not a label, such as tier=web", pair)
		}
		if _, repeated := selector.Labels[key]; repeated {
			return Selector{}, fmt.Errorf("label %s is given twice", key)
		}
		selector.Labels[key] = value
	}
	return selector, nil
}
