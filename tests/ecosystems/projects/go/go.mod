module example.test/greeter

go 1.22

require github.com/dustin/go-humanize v1.0.1
