module gmsm-pairing

go 1.25.0

require github.com/emmansun/gmsm v0.29.8

require golang.org/x/sys v0.30.0 // indirect
