// Package api declares the daemon's JSON-RPC methods, each as a constant whose type carries its signature.
//
// The daemon's handlers, the Go client and the extension's generated types (see gen) all follow from
// these declarations, so the ends cannot disagree.
package api

// Protocol numbers the API. It rises when a client can no longer work with an older daemon.
const Protocol = 1

// Version is the release that this binary belongs to.
const Version = "0.1.0"

type (
	// A Request goes from a client to the daemon, which answers it.
	Request[P, R any] string
	// A Notification goes from a client to the daemon, which takes them in order.
	Notification[P any] string
	// An Ask goes from the daemon to a window, which answers it.
	Ask[P, R any] string
	// An Event goes from the daemon to a window.
	Event[P any] string
)

// None stands for no parameters or no result.
type None struct{}

// A TwoWay method is a Request or an Ask.
type TwoWay[P, R any] interface {
	Name() string
	signature(P, R)
}

// A OneWay method is a Notification or an Event.
type OneWay[P any] interface {
	Name() string
	signature(P)
}

func (m Request[P, R]) Name() string   { return string(m) }
func (m Ask[P, R]) Name() string       { return string(m) }
func (m Notification[P]) Name() string { return string(m) }
func (m Event[P]) Name() string        { return string(m) }

func (Request[P, R]) signature(P, R) {}
func (Ask[P, R]) signature(P, R)     {}
func (Notification[P]) signature(P)  {}
func (Event[P]) signature(P)         {}
