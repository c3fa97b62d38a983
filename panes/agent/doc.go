// Package agent knows how to start each agent CLI and how to tell what it is doing.
//
// A [Profile] describes one CLI as data, so that users can follow a CLI's changes without waiting
// for a release. [Profile.Command] turns it into a command line that connects the CLI to Mullion
// and changes none of the user's files. A [Tracker] turns the running CLI's signals and screen into
// a [Verdict].
package agent
