// Runs one workload once, with the same command line and output as ../run_workload.cpp.
//
// There is no go.mod, because its version line would switch off the newer runtime's defaults.
package main

import (
	"fmt"
	"maps"
	"os"
	"strconv"
	"time"
)

type workload struct {
	unit string
	run  func() float64
}

// timed turns a body that returns how many operations it did into a workload.
func timed(body func() int) workload {
	return workload{"ns/op", func() float64 {
		start := time.Now()
		operations := body()
		return float64(time.Since(start)) / float64(operations)
	}}
}

var workloads = map[string]workload{
	"spawn":     timed(spawn),
	"yield":     timed(yield),
	"pingpong":  timed(pingpong),
	"ring":      timed(ring),
	"skynet":    timed(skynet),
	"fib":       timed(fib),
	"mpmc":      timed(mpmc),
	"select":    timed(selects),
	"mutex":     timed(mutex),
	"timers":    {"cpu-ns/op", timers},
	"latency":   {"us", latency},
	"park":      timed(park),
	"memory":    {"bytes/goroutine", memory},
	"unstarted": {"bytes/goroutine", unstarted},
}

func usage() {
	fmt.Fprintln(os.Stderr, "usage: run_workload_go NAME [SCALE]")
	os.Exit(1)
}

func main() {
	for _, group := range []map[string]workload{operations, socketOperations, programs} {
		maps.Copy(workloads, group)
	}
	if len(os.Args) < 2 {
		usage()
	}
	name := os.Args[1]
	chosen, found := workloads[name]
	if !found {
		usage()
	}
	if len(os.Args) > 2 {
		var err error
		if scale, err = strconv.ParseFloat(os.Args[2], 64); err != nil || scale <= 0 {
			usage()
		}
	}
	fmt.Printf("%s %.1f %s\n", name, chosen.run(), chosen.unit)
}
