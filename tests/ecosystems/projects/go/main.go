package main

import (
	"fmt"

	"github.com/dustin/go-humanize"
)

func greeting(visitor int) string {
	return "Goodbye, " + humanize.Ordinal(visitor) + " visitor"
}

func main() {
	fmt.Println(greeting(3))
}
