// Mockmodel serves package agenttest to tests that are not written in Go.
//
//	mockmodel -home DIR [-allow-mullion] [TRUSTED_FOLDER...]
//
// It prepares the home folder, prints {"url": ..., "env": {...}} on one line, and serves until its
// standard input closes. GET url/test/requests lists what the model has received, and
// POST url/test/release/NAME releases a hold.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/go-json-experiment/json"

	"mullion/panes/agent/agenttest"
)

func main() {
	home := flag.String("home", "", "the empty `folder` to prepare as HOME")
	allow := flag.Bool("allow-mullion", false, "let the CLIs call Mullion's tools without asking")
	flag.Parse()
	tools := os.Getenv("MULLION_TOOLS")
	if *home == "" || tools == "" {
		log.Fatal("mockmodel needs -home, and MULLION_TOOLS as .ci/isolate sets it")
	}

	model := &agenttest.Model{}
	mux := http.NewServeMux()
	mux.Handle("/", model)
	mux.HandleFunc("GET /test/requests", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.MarshalWrite(w, model.Requests()) // the test may have hung up
	})
	mux.HandleFunc("POST /test/release/{name}", func(_ http.ResponseWriter, r *http.Request) {
		model.Release(r.PathValue("name"))
	})
	server := httptest.NewServer(mux)

	env, err := agenttest.PrepareHome(*home, tools, server.URL, agenttest.Options{Trusted: flag.Args(), AllowMullion: *allow})
	if err == nil {
		err = json.MarshalWrite(os.Stdout, map[string]any{"url": server.URL, "env": env})
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println()
	_, _ = io.Copy(io.Discard, os.Stdin)
}
