package fargate

import "testing"

func TestParseSelector(t *testing.T) {
	for _, flag := range []string{"shop", "shop-*", "*", "shop:env=pr?d,example.com/tier=web", "shop:empty="} {
		if selector, err := ParseSelector(flag); err != nil || selector.Flag() != flag {
			t.Errorf("%q gives %q and %v", flag, selector.Flag(), err)
		}
	}
	for _, flag := range []string{"", "Shop", "a,b", "shop:", "shop:tier", "shop:a=1,a=2", "shop:a=b c", ":a=b"} {
		if selector, err := ParseSelector(flag); err == nil {
			t.Errorf("%q is accepted as %q", flag, selector.Flag())
		}
	}
}
