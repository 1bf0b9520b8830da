// Times gmsm's bare pairing, in the last release that exports it.
package main

import (
	"flag"
	"fmt"
	"time"

	"github.com/emmansun/gmsm/sm9/bn256"
)

func main() {
	seconds := flag.Float64("seconds", 1, "time to spend")
	flag.Parse()
	start, count := time.Now(), 0
	for ; count == 0 || time.Since(start).Seconds() < *seconds; count++ {
		bn256.Pair(bn256.Gen1, bn256.Gen2)
	}
	fmt.Printf("{\"ops_per_sec\": %f}\n", float64(count)/time.Since(start).Seconds())
}
