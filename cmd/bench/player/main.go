// Command player writes a file to its terminal, and tells when the terminal has dealt with all of it.
//
//	player FILE CUE DONE
//
// It starts when the named pipe CUE is closed by a writer, creates the file DONE, and then stays.
package main

import (
	"bytes"
	"log"
	"os"
	"syscall"

	"golang.org/x/term"
)

func main() {
	if _, err := term.MakeRaw(syscall.Stdin); err != nil {
		log.Fatal(err)
	}
	output, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	if _, err := os.ReadFile(os.Args[2]); err != nil {
		log.Fatal(err)
	}
	// The terminal answers the status query only when it has parsed what came before.
	go os.Stdout.Write(append(output, "\x1b[m\r\nPLAYED\x1b[5n"...))
	input := make([]byte, 4096)
	for tail := []byte(nil); ; {
		n, err := os.Stdin.Read(input)
		if err != nil {
			return
		}
		if tail = append(tail[max(len(tail)-3, 0):], input[:n]...); bytes.Contains(tail, []byte("\x1b[0n")) {
			if err := os.WriteFile(os.Args[3], nil, 0o600); err != nil {
				log.Fatal(err)
			}
		}
	}
}
