package main

import "testing"

func TestGreeting(t *testing.T) {
	if got := greeting(3); got != "Hello, 3rd visitor" {
		t.Errorf("got %q", got)
	}
}
