package gateway

import (
	"bufio"
	"bytes"
	"fmt"
	"testing"
)

// BenchmarkCall is for profiling the relay. `make bench` compares it with peers.
func BenchmarkCall(b *testing.B) {
	for _, size := range []int{64, 1 << 20} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			l := newLab(b)
			e := local(mockScript{})
			e.Env = map[string]string{"API_KEY": apiKey}
			l.add("mock", e)
			out, in, _ := l.pipes(l.seat("1"))
			replies := bufio.NewReaderSize(out, 2<<20)
			call := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"mock_big","arguments":{"size":%d}}}`+"\n", size)
			b.ReportAllocs()
			for b.Loop() {
				must(in.Write(call))
				if reply := must(replies.ReadSlice('\n')); len(reply) < size || !bytes.Contains(reply[:100], []byte("if err")) {
					b.Fatalf("the reply is %.200s", reply)
				}
			}
		})
	}
}

// BenchmarkList lists 2,000 cached tools of 50 servers to a new connection.
func BenchmarkList(b *testing.B) {
	l := newLab(b)
	var script mockScript
	for i := range 26 {
		script.Tools = append(script.Tools, fmt.Sprint("tool", i))
	}
	for i := range 50 {
		l.add(fmt.Sprint("server", i), local(script))
	}
	for b.Loop() {
		a := l.agent("1")
		equal(b, len(a.tools()), 2+2000)
		a.in.Close()
		check(b, <-a.served)
	}
}
