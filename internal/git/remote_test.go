package git

import "testing"

func TestClonesOfOneRepositoryShareAPlace(t *testing.T) {
	for address, want := range map[string]string{
		"https://example.com/shop/api.git":          "example.com/shop/api",
		"https://user:secret@Example.com/shop/api/": "example.com/shop/api",
		"git@example.com:shop/api.git":              "example.com/shop/api",
		"ssh://git@example.com:2222/shop/api":       "example.com/shop/api",
		"https://example.com/shop/api-tools":        "example.com/shop/api-tools",
		"file:///srv/no-such-dir/api.git":           "/srv/no-such-dir/api",
		"../api.git":                                "/srv/no-such-dir/api",
		"/srv/no-such-dir/api/.git":                 "/srv/no-such-dir/api",
	} {
		if got := place("/srv/no-such-dir/clone", address); got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}
