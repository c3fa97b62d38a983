package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"mullion/panes/mail"
	"mullion/server/api"
	"mullion/server/config"
)

const defaultAgentPanes = 12

// settings is the user's settings.json. It is read at each use, so an edit applies at once.
type settings struct {
	path    string
	editing sync.Mutex
}

func defaultSettings() api.Settings {
	limits := mail.DefaultLimits()
	return api.Settings{MaxAgentPanes: defaultAgentPanes, PairMessagesPerMinute: limits.PairPerMinute, MessagesWithoutUser: limits.WithoutUser}
}

func (d *Daemon) serveSettings() error {
	forAnyone(d, api.SettingsGet, func(context.Context, *caller, api.None) (api.Settings, error) { return d.settings.get() })
	forUser(d, api.SettingsSet, func(_ context.Context, _ *caller, setting api.Setting) (api.Settings, error) {
		return d.settings.set(setting)
	})
	return nil
}

func (s *settings) text() ([]byte, error) {
	text, err := config.Read(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return text, err
}

func (s *settings) get() (api.Settings, error) {
	text, err := s.text()
	if err != nil {
		return api.Settings{}, err
	}
	return parseSettings(s.path, text)
}

// noNull refuses a null, which would be read as 0 and may have meant the default or no limit.
var noNull = json.UnmarshalFromFunc(func(in *jsontext.Decoder, _ *int) error {
	if in.PeekKind() == 'n' {
		return errors.New("null is not a whole number")
	}
	return errors.ErrUnsupported // read it as usual
})

func parseSettings(name string, text []byte) (api.Settings, error) {
	values := defaultSettings()
	if err := config.Decode(name, text, &values, json.RejectUnknownMembers(true), json.WithUnmarshalers(noNull)); err != nil {
		return values, fmt.Errorf("%w; the settings are maxAgentPanes, pairMessagesPerMinute and messagesWithoutUser", err)
	}
	if values.MaxAgentPanes < 0 || values.PairMessagesPerMinute < 1 || values.MessagesWithoutUser < 1 {
		return values, fmt.Errorf("%s: maxAgentPanes must be 0 or more, and the limits on messages 1 or more", name)
	}
	return values, nil
}

func (s *settings) set(setting api.Setting) (api.Settings, error) {
	s.editing.Lock()
	defer s.editing.Unlock()
	text, err := s.text()
	if err != nil {
		return api.Settings{}, err
	}
	if text, err = config.Set(text, []string{setting.Name}, setting.Value); err != nil {
		return api.Settings{}, fmt.Errorf("editing %s: %w", s.path, err)
	}
	values, err := parseSettings("nothing was changed in "+s.path, text)
	if err != nil {
		return values, err
	}
	return values, config.Write(s.path, text)
}

// mailLimits keeps messages flowing, at the usual limits, while the file is broken. The doctor reports that.
func (s *settings) mailLimits() mail.Limits {
	values, err := s.get()
	if err != nil {
		slog.Warn("using the default limits on messages", "error", err)
		return mail.DefaultLimits()
	}
	return mail.Limits{PairPerMinute: values.PairMessagesPerMinute, WithoutUser: values.MessagesWithoutUser}
}
