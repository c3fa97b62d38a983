package terminal

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"mullion/panes/screen/screentest"
)

func BenchmarkOutput(b *testing.B) {
	cpu := func() time.Duration {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			b.Fatal(err)
		}
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	// The recorded agents ask questions, whose answers cat would leave to be echoed.
	for _, workload := range screentest.Workloads()[:3] {
		b.Run(workload.Name, func(b *testing.B) {
			output, file := workload.Output(16<<20), filepath.Join(b.TempDir(), "output")
			if err := os.WriteFile(file, output, 0o600); err != nil {
				b.Fatal(err)
			}
			t, before := New(Config{}), cpu()
			for b.Loop() {
				run, err := t.Run([]string{"sh", "-c", fmt.Sprintf("stty -opost; exec cat %q", file)}, "", os.Environ())
				if err != nil {
					b.Fatal(err)
				}
				<-run.Done()
			}
			b.ReportMetric(float64(b.N*len(output))/1e6/(cpu()-before).Seconds(), "MB/CPU-s")
		})
	}
}
